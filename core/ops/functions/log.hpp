#pragma once

#include "core/ops/functions/polynomials.hpp"

namespace truevec::detail::functions {

/// A positive normal double as 2^k m, with m from about the root of 1/2 to that of 2. No float is
/// a subnormal double.
struct Binade {
  double k;
  double m;

  TRUEVEC_PORTABLE explicit Binade(double x) {
    constexpr auto least = bit_cast<std::uint64_t>(0x1.6a09ep-1);
    const std::uint64_t moved = bits(x) + (bits(1.0) - least);
    k = bit_cast<double>(bits(0x1p52) | moved >> 52) - (0x1p52 + 1023);
    m = bit_cast<double>((moved << 12 >> 12) + least);
  }
};

/// log(1 + f), where 1 + f is the m of a Binade.
TRUEVEC_PORTABLE double log_near_one(double f) {
  // That is 2 atanh(s). Since 2 s = f - s f, the error of s touches only the smaller term.
  const double s = divide(f, 2 + f);
  const double z = s * s;
  return std::fma(s, std::fma(z, log_rest(z), -f), f);
}

/// `y` if x is positive and finite, else the logarithm of x in any base.
TRUEVEC_PORTABLE double with_ends_of_log(double x, double y) {
  const double end = select(x == 0, -infinity, select(x < 0, not_a_number, x));
  // Only the upper half of the bits, which a GPU compares with one instruction.
  return select((bits(x) >> 32) - 1 < 0x7fefffff, y, end);
}

/// Of a positive normal double, to two units in the last place.
TRUEVEC_PORTABLE double rough_log(double x) {
  const Binade parts(x);
  return std::fma(parts.k, ln2, log_near_one(parts.m - 1));
}

/// log(2^k (1 + f))
TRUEVEC_PORTABLE double log_of_parts(double k, double f) {
  return std::fma(k, ln2, std::fma(k, ln2_rest, log_near_one(f)));
}

TRUEVEC_PORTABLE double log(double x) {
  const Binade parts(x);
  double y = log_of_parts(parts.k, parts.m - 1);
  y = unless(x, 0x1.827a74p-7, -0x1.1c2b1ep+2, y);
  y = unless(x, 0x1.2f1fd6p+3, 0x1.1fcbcep+1, y);
  y = unless(x, 0x1.bacb4ap+25, 0x1.1e0696p+4, y);
  y = unless(x, 0x1.b121a6p+76, 0x1.a9a3f2p+5, y);
  y = unless(x, 0x1.6351d8p+95, 0x1.08b512p+6, y);
  return with_ends_of_log(x, y);
}

}  // namespace truevec::detail::functions
