#pragma once

// x^y, with the special cases of C. Its 2^64 arguments cannot all be tried, so `quick_pow` bounds
// its error, and leaves a result that is too near the middle of two numbers to `careful_pow`.

#include "core/ops/functions/exp2.hpp"
#include "core/ops/functions/log2.hpp"
#include "core/ops/functions/long_log.hpp"

namespace truevec::detail::functions {

/// What a result will be rounded to.
struct Precision {
  int digits;
  double least_normal;

  template <Real T>
  TRUEVEC_PORTABLE static constexpr Precision of() {
    return {Format<T>::digits,
            bit_cast<double>(std::uint64_t{1023 + Format<T>::min_exponent} << 52)};
  }
};

/// A bound on the error of `rough_pow`, in units of its last place. With u = 2^-53, log2 errs by at
/// most 5 u, and its product t with y by 6 u. Where the rounding matters |t| < 151, so 2^t moves by
/// under 151 * 6 * log(2) u = 628 u. `power_of_two` adds 3 u, and a unit is at least u.
constexpr std::uint64_t pow_slack = 1024;

TRUEVEC_PORTABLE double rough_pow(double x, double y) {
  // Every float from 2^24 on is even.
  const double times = at_most(std::fabs(y), 0x1p24);
  const double shifted = times + shifter;
  const bool whole = shifted - shifter == times;
  const double a = std::fabs(x);
  // These give 1 whatever the other argument is. Only -1 to the power NaN does not, as below.
  const double t = select(y == 0, 0, select(a == 1, 0, y * log2(a)));
  const double size = power_of_two(t);
  const double of_negative = select(a == infinity, size, not_a_number);
  return select(whole, negated(size, bits(shifted) & bits(x) >> 63),
                select(x < 0, of_negative, size));
}

/// Whether a magnitude is within `pow_slack` of the middle of two numbers of that precision.
TRUEVEC_PORTABLE bool is_near_tie(double size, Precision precision) {
  // Subnormals are spaced like the binade above them. The addition errs by half a unit.
  const double normal = size + select(size < precision.least_normal, precision.least_normal, 0);
  const std::uint64_t half = std::uint64_t{1} << (52 - precision.digits);
  return ((bits(normal) - half + pow_slack) & (2 * half - 1)) <= 2 * pow_slack;
}

TRUEVEC_PORTABLE double quick_pow(double x, double y, Precision precision) {
  const double rough = rough_pow(x, y);
  return select(is_near_tie(std::fabs(rough), precision), not_a_number, rough);
}

/// Whether a^y is exactly `near`, which has at most 25 significant bits and is within 2^-24 of it.
TRUEVEC_PORTABLE bool is_exact_power(double a, double y, double near) {
  if (const Binade parts(a); parts.m == 1) return std::rint(parts.k * y) == parts.k * y;
  // The odd part of a is a power of some b from 3 on, and so is that of the result. As 3^16 has
  // over 25 bits, y is n / 8 and below 16, and its denominator takes exact roots of a.
  if (!(y > 0 && y < 16) || std::rint(8 * y) != 8 * y) return false;
  while (std::rint(y) != y) {
    const double root = std::sqrt(a);
    if (std::fma(root, root, -a) != 0) return false;
    a = root;
    y *= 2;
  }
  double power = a;
  for (int n = static_cast<int>(y); n > 1; --n) {
    const double next = power * a;
    if (std::fma(power, a, -next) != 0) return false;
    power = next;
  }
  return power == near;
}

/// Every tie of a float or a 16-bit real has at most 25 significant bits. This returns the nearest
/// such number if the power is that, and else a double on the power's side of it. The side is right
/// unless they differ by under 2^-94 of it: both logarithms are below 2^7, and good to 2^-102.
TRUEVEC_PORTABLE double careful_pow(double x, double y) {
  const double rough = rough_pow(x, y);
  if (!is_finite(rough)) return rough;
  const double a = std::fabs(x);
  const auto near = bit_cast<double>((bits(std::fabs(rough)) + (1 << 27)) >> 28 << 28);
  if (is_exact_power(a, y, near)) return std::copysign(near, rough);
  const DoubleDouble excess = long_log(a) * DoubleDouble{y} + long_log(near) * DoubleDouble{-1};
  return std::copysign(near * (1 + std::copysign(0x1p-40, excess.high)), rough);
}

}  // namespace truevec::detail::functions
