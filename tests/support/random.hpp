#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "tests/support/values.hpp"

namespace test {

/// SplitMix64: quick, and the same sequence under every standard library.
class Random {
 public:
  explicit Random(Bits seed) : state_(seed) {}

  Bits bits() {
    Bits z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  Bits below(Bits bound) {
    return static_cast<Bits>(static_cast<unsigned __int128>(bits()) * bound >> 64);
  }
  int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
  bool coin() { return below(2) == 0; }
  bool one_in(Bits count) { return below(count) == 0; }

  auto pick(const auto& choices) { return choices[below(std::size(choices))]; }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

  /// Any sign and fraction, with an exponent from `low` to `high` as far as the type reaches.
  Bits real(const Format& f, int low, int high) {
    const int normal = f.lowest + f.fraction;
    const int exponent = between(std::max(low, f.lowest), std::min(high, f.highest));
    const Bits any = bits();
    const Bits unit = Bits{1} << f.fraction;
    const Bits significand = unit | (any & (unit - 1));
    return (any & f.sign()) |
           (exponent < normal ? significand >> (normal - exponent)
                              : significand + static_cast<Bits>(exponent - normal) * unit);
  }

 private:
  Bits state_;
};

}  // namespace test
