#pragma once

// A logarithm to about 100 bits, for the few powers that a double cannot settle.

#include "core/ops/functions/log.hpp"

namespace truevec::detail::functions {

/// The sum of two doubles, of which `low` is below the last bit of `high`. Each operation errs by
/// a few parts in 2^106 of its larger operand, or of its product or quotient.
struct DoubleDouble {
  double high;
  double low = 0;

  /// Exact.
  TRUEVEC_PORTABLE static DoubleDouble sum(double a, double b) {
    const double total = a + b;
    const double from_b = total - a;
    return {total, (a - (total - from_b)) + (b - from_b)};
  }

  TRUEVEC_PORTABLE static DoubleDouble quotient(double a, double b) {
    const double first = a / b;
    return {first, std::fma(-first, b, a) / b};
  }

  TRUEVEC_PORTABLE DoubleDouble operator+(DoubleDouble other) const {
    const DoubleDouble highs = sum(high, other.high);
    return sum(highs.high, highs.low + (low + other.low));
  }

  TRUEVEC_PORTABLE DoubleDouble operator*(DoubleDouble other) const {
    const double product = high * other.high;
    const double lost = std::fma(high, other.high, -product);
    return sum(product, std::fma(high, other.low, std::fma(low, other.high, lost)));
  }
};

/// Of a positive number with at most 50 significant bits, so that m + 1 is exact. It errs by
/// under 2^-102 of the result: the series damps all but its last few operations.
TRUEVEC_PORTABLE DoubleDouble long_log(double x) {
  // The series of 2 atanh(s). With s^2 below 2^-5.08, the first term left out is below 2^-106 s.
  const Binade parts(x);
  const DoubleDouble s = DoubleDouble::quotient(parts.m - 1, parts.m + 1);
  const DoubleDouble z = s * s;
  DoubleDouble series{0};
  TRUEVEC_NO_UNROLL
  for (int odd = 39; odd > 0; odd -= 2) series = series * z + DoubleDouble::quotient(2, odd);
  return DoubleDouble{ln2, ln2_rest} * DoubleDouble{parts.k} + series * s;
}

}  // namespace truevec::detail::functions
