#pragma once

// Between bit patterns and typed elements.

#include <cstring>
#include <vector>

#include "tests/support/data.hpp"
#include "truevec/truevec.hpp"

namespace test {

template <class T>
Bits bits_of(T value) {
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
std::vector<T> elements(const std::vector<Bits>& all) {
  std::vector<T> values(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::memcpy(static_cast<void*>(&values[i]), &all[i], sizeof(T));
  }
  return values;
}

template <class T>
std::vector<Bits> bits_of(const std::vector<T>& values) {
  std::vector<Bits> all;
  all.reserve(values.size());
  for (const T value : values) all.push_back(bits_of(value));
  return all;
}

/// NaN payloads aside.
template <class T>
bool has_bits(T value, Bits expected) {
  const Format& f = format(tv::detail::type_of<T>);
  return bits_of(value) == expected || (f.is_nan(bits_of(value)) && f.is_nan(expected));
}

/// The reals on which a sum is hardest, and easiest.
inline constexpr std::array telling_kinds{
    Kind::uniform,       Kind::any_bits,   Kind::whole_range, Kind::subnormals, Kind::huge_products,
    Kind::tiny_products, Kind::cancelling, Kind::exact_zero,  Kind::sum_ties};

}  // namespace test
