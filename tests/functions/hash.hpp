#pragma once

#include <bit>
#include <cmath>
#include <vector>

#include "tests/support/typed.hpp"

namespace test {

/// FNV-1a on whole elements, with a rotation so that their upper bits mix too. All NaNs are alike.
template <class T>
Bits hash_of(const std::vector<T>& values) {
  Bits hash = 0xcbf29ce484222325;
  for (const T value : values) {
    hash = (hash ^ (std::isnan(static_cast<double>(value)) ? 1 : bits_of(value))) * 0x100000001b3;
    hash = std::rotl(hash, 29);
  }
  return hash;
}

}  // namespace test
