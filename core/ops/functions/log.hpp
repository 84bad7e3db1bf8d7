#pragma once

#include "core/ops/functions/polynomials.hpp"

namespace truevec::detail::functions {

/// A positive normal double as 2^k m, with m from about the root of 1/2 to that of 2. No float is
/// a subnormal double.
struct Binade {
  double k;
  double m;

  TRUEVEC_PORTABLE explicit Binade(double x) {
    constexpr auto least = static_cast<std::uint32_t>(bit_cast<std::uint64_t>(0x1.6a09ep-1) >> 32);
#ifdef __CUDA_ARCH__
    // A GPU's integers have 32 bits, and only the upper half changes.
    const int moved = __double2hiint(x) - static_cast<int>(least);
    k = moved >> 20;
    m = __hiloint2double(__double2hiint(x) - (moved >> 20 << 20), __double2loint(x));
#else
    const std::uint64_t moved = bits(x) + (bits(1.0) - (std::uint64_t{least} << 32));
    k = bit_cast<double>(bits(0x1p52) | moved >> 52) - (0x1p52 + 1023);
    m = bit_cast<double>((moved << 12 >> 12) + (std::uint64_t{least} << 32));
#endif
  }
};

/// log(1 + f), where 1 + f is the m of a Binade.
template <Quotient Wanted = Quotient::close>
TRUEVEC_PORTABLE double log_near_one(double f) {
  // That is 2 atanh(s). Since 2 s = f - s f, the error of s touches only the smaller term.
  const double s = divide<Wanted>(f, 2 + f);
  const double z = s * s;
  return std::fma(s, std::fma(z, log_rest(z), -f), f);
}

/// `y` if x is finite and above `pole`, else what every logarithm of x - `pole` gives.
TRUEVEC_PORTABLE double with_ends_of_log(double x, double y, double pole = 0) {
  const double end = select(x == pole, -infinity, select(x == infinity, infinity, not_a_number));
  return select((int{x > pole} & int{x < infinity}) != 0, y, end);
}

/// Of a positive normal double, to two units in the last place, with the same bits everywhere.
TRUEVEC_PORTABLE double rough_log(double x) {
  const Binade parts(x);
  return std::fma(parts.k, ln2, log_near_one<Quotient::same>(parts.m - 1));
}

/// log(2^k (1 + f))
TRUEVEC_PORTABLE double log_of_parts(double k, double f) {
  return std::fma(k, ln2, std::fma(k, ln2_rest, log_near_one(f)));
}

TRUEVEC_PORTABLE double log(double x) {
  const Binade parts(x);
  double y = log_of_parts(parts.k, parts.m - 1);
  y = raised_at(y, x, 0x1.bacb4ap+25, 0x1.b121a6p+76, 0x1.6351d8p+95);
  y = lowered_at(y, x, 0x1.827a74p-7, 0x1.2f1fd6p+3);
  return with_ends_of_log(x, y);
}

}  // namespace truevec::detail::functions
