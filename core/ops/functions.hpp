#pragma once

// exp, log, tanh and erf of a float, from IEEE operations on doubles alone, so with the same bits
// everywhere. Each errs by a few parts in 2^53, and returns a double that rounds to the correctly
// rounded float, float16 or bfloat16. The proof is by exhaustion: `check_functions`, in
// tests/functions, tries every argument, and found those that `unless` names. Nothing branches, so
// that loops vectorise.

#include "core/ops/arithmetic.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double select(bool first, double a, double b) {
#ifdef __CUDA_ARCH__
  return first ? a : b;
#else
  // A mask, because compilers do not vectorise a branch round floating-point arithmetic.
  const std::uint64_t mask = -std::uint64_t{first};
  return bit_cast<double>((bit_cast<std::uint64_t>(a) & mask) |
                          (bit_cast<std::uint64_t>(b) & ~mask));
#endif
}

/// NaN stays.
TRUEVEC_PORTABLE double clamp(double x, double least, double most) {
  return select(x < least, least, select(x > most, most, x));
}

/// For an argument whose result lies too near the middle of two floats.
TRUEVEC_PORTABLE double unless(double x, double hard, double its_result, double usual) {
  return select(x == hard, its_result, usual);
}

/// first + x * (second + x * ...)
template <class... Rest>
TRUEVEC_PORTABLE double polynomial([[maybe_unused]] double x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return std::fma(polynomial(x, rest...), x, first);
  }
}

/// log(2) is the sum of these two.
constexpr double ln2 = 0x1.62e42fefa39efp-1;
constexpr double ln2_rest = 0x1.abc9e3b39803fp-56;

/// exp(x) as power * (1 + excess), for |x| below 700.
struct Exponential {
  double power;
  double excess;

  TRUEVEC_PORTABLE explicit Exponential(double x) {
    // Adding this rounds to a whole number, which then stands in the last bits.
    constexpr double shifter = 0x1.8p52;
    const double shifted = std::fma(x, 1 / ln2, shifter);
    const double k = shifted - shifter;
    const double r = std::fma(-k, ln2_rest, std::fma(-k, ln2, x));
    power = bit_cast<double>((bit_cast<std::uint64_t>(shifted) + 1023) << 52);
    // Taylor's series. With |r| at most log(2) / 2, the first term left out is below 2^-56 r.
    excess = std::fma(
        r * r,
        polynomial(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320,
                   1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800),
        r);
  }
};

TRUEVEC_PORTABLE double exp(double x) {
  // Beyond these a float is zero or infinite.
  const Exponential e(clamp(x, -110, 90));
  return std::fma(e.power, e.excess, e.power);
}

TRUEVEC_PORTABLE double tanh(double x) {
  // From 10 on it rounds to 1.
  const Exponential e(2 * clamp(std::fabs(x), 0, 10));
  const double less_one = std::fma(e.power, e.excess, e.power - 1);
  return std::copysign(less_one / (less_one + 2), x);
}

TRUEVEC_PORTABLE double log(double x) {
  // x = 2^k m, with m from the root of 1/2 to that of 2. No float is a subnormal double.
  constexpr std::uint64_t least = bit_cast<std::uint64_t>(0x1.6a09e667f3bcdp-1);
  const std::uint64_t moved = bit_cast<std::uint64_t>(x) + (bit_cast<std::uint64_t>(1.0) - least);
  const double k =
      bit_cast<double>(bit_cast<std::uint64_t>(0x1p52) | moved >> 52) - (0x1p52 + 1023);
  const auto m = bit_cast<double>((moved << 12 >> 12) + least);

  // log(m) = 2 atanh(s). With |s| below 0.172, the first term left out is below 2^-55 s.
  const double s = (m - 1) / (m + 1);
  const double rest = s * s * s *
                      polynomial(s * s, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15,
                                 2. / 17, 2. / 19);
  double y = std::fma(k, ln2, 2 * s + std::fma(k, ln2_rest, rest));
  y = unless(x, 0x1.827a74p-7, -0x1.1c2b1ep+2, y);
  y = unless(x, 0x1.2f1fd6p+3, 0x1.1fcbcep+1, y);
  y = unless(x, 0x1.bacb4ap+25, 0x1.1e0696p+4, y);
  y = unless(x, 0x1.b121a6p+76, 0x1.a9a3f2p+5, y);
  y = unless(x, 0x1.6351d8p+95, 0x1.08b512p+6, y);
  using F = Format<double>;
  const auto infinity = bit_cast<double>(+F::infinity);
  y = select(x > 0, y, select(x == 0, -infinity, bit_cast<double>(+F::quiet_nan)));
  return select(x == infinity, x, y);
}

TRUEVEC_PORTABLE double erf(double x) {
  // From 4 on it rounds to 1. The polynomial interpolates erf(x) / x at the 28 Chebyshev nodes of
  // x^2 in [0, 16], and errs by less than 2^-56.
  const double near = clamp(x, -4, 4);
  return near * polynomial(std::fma(near, near / 8, -1.0), 0x1.6a040781a499cp-2,
                           -0x1.69a0ccda3df49p-3, 0x1.0dabaf0613e8dp-3, -0x1.b92e95c193640p-4,
                           0x1.717efc78425c5p-4, -0x1.3215d8b744da7p-4, 0x1.ea97f14be2bbdp-5,
                           -0x1.76e8649c14dcap-5, 0x1.0ed52bfb795c8p-5, -0x1.7034f9aff117fp-6,
                           0x1.d6352a39bf7dbp-7, -0x1.1a023df9bc5e5p-7, 0x1.3e1509a1ccc3cp-8,
                           -0x1.51ee66ded0babp-9, 0x1.52da2658a8f46p-10, -0x1.4160b99ff5de9p-11,
                           0x1.20e993e054bc3p-12, -0x1.ed84c28ce1f10p-14, 0x1.918e9e414c51cp-15,
                           -0x1.3751a9ad85883p-16, 0x1.ca56c5fd74ca6p-18, -0x1.45b15e2e22ccfp-19,
                           0x1.cf7763b981e02p-21, -0x1.2c32d97528c12p-22, 0x1.206657bbcb353p-24,
                           -0x1.6abfd6b1d956cp-26, 0x1.b7528039e647ep-27, -0x1.de87416b3ec30p-29);
}

}  // namespace truevec::detail::functions
