#pragma once

// Between the bits of reals and big integers, for the oracles.

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>

#include "tests/support/values.hpp"

namespace test {

/// Of any size; up to 512 bits need no allocation.
using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<512>,
                                              boost::multiprecision::et_off>;
using Wide = unsigned __int128;

/// A finite real: `significand << shift` times the least power of two in its type.
struct Parts {
  Parts(const Format& f, Bits bits)
      : negative((bits & f.sign()) != 0),
        shift(std::max<Bits>(f.magnitude(bits) >> f.fraction, 1) - 1),
        significand(f.magnitude(bits) - (shift << f.fraction)) {}

  bool negative;
  Bits shift;
  Bits significand;
};

/// `magnitude` times 2^`exponent`, rounded to nearest-even.
inline Bits round_to(const Format& f, Integer magnitude, int exponent) {
  if (magnitude == 0) return 0;
  magnitude <<= 64;
  exponent -= 64;
  const int ulp = std::max(static_cast<int>(msb(magnitude)) + exponent - f.fraction, f.lowest);
  if (ulp + f.fraction > f.highest) return f.infinity();
  const auto dropped = static_cast<unsigned>(ulp - exponent);
  auto ulps = static_cast<Bits>(magnitude >> dropped);
  if (bit_test(magnitude, dropped - 1) && (ulps % 2 == 1 || lsb(magnitude) < dropped - 1)) ++ulps;
  return (static_cast<Bits>(ulp - f.lowest) << f.fraction) + ulps;
}

/// The root of `square` times 2^`exponent`, which is even.
inline Bits round_root_to(const Format& f, Integer square, int exponent) {
  if (square == 0) return 0;
  square <<= 120;
  const unsigned pairs_dropped = (msb(square) - 120) / 2;
  const auto leading = static_cast<Wide>(square >> 2 * pairs_dropped);
  auto root = static_cast<Bits>(std::sqrt(static_cast<long double>(leading)));
  while (Wide{root} * root > leading) --root;
  while (Wide{root + 1} * (root + 1) <= leading) ++root;
  const bool inexact = Wide{root} * root != leading || lsb(square) < 2 * pairs_dropped;
  return round_to(f, 2 * root + (inexact ? 1 : 0),
                  (exponent - 120) / 2 + static_cast<int>(pairs_dropped) - 1);
}

}  // namespace test
