#pragma once

// Bounds on quotients, for means and variances. They stay points where the quotient is a double, or
// for an Estimate the sum of two, and so settle exact ties.

#include "core/exact/estimate.hpp"

namespace truevec::detail {

/// A number from 2^-64 to 2^128.
struct Divisor {
  double value;
  double inverse;

  TRUEVEC_PORTABLE explicit Divisor(double number) : value(number), inverse(1 / number) {}

  /// For any guess q, a / d is q + (a - q d) / d. So the bounds hold however poor the guess is, and
  /// one Newton step makes it the quotient itself whenever that is a double.
  [[nodiscard]] TRUEVEC_PORTABLE Interval divide(Interval a) const {
    const double rough = a.lower * inverse;
    const double guess = std::fma(std::fma(-rough, value, a.lower), inverse, rough);
    const double deficit = Down::fma(-guess, value, a.lower);
    const double excess = Up::fma(-guess, value, a.upper);
    // `inverse` and this product each err by at most 2^-53, so the slope is above 1 / d.
    const double slope = inverse * (1 + 0x1p-51);
    // Adding zero turns the -0 of an exact cancellation, rounded down, into +0.
    return {Down::fma(deficit > 0 ? 0 : deficit, slope, guess) + 0.0,
            Up::fma(excess < 0 ? 0 : excess, slope, guess)};
  }

  /// To about 53 bits, or with `fine` twice as many.
  [[nodiscard]] TRUEVEC_PORTABLE Estimate divide(const Estimate& a, bool fine) const {
    double head = 0;
    Interval rest = a.enclosing(false);
    if (fine) {
      const Estimate tidy = a.normalised();
      head = tidy.head * inverse + 0.0;
      rest = {tidy.head, tidy.head};
      rest.add_product(-head, value);
      rest.add(tidy.tail);
    }
    return {head, divide(rest)};
  }
};

/// n * squares - sum^2, which is n times the sum of the squared deviations from the mean.
TRUEVEC_PORTABLE Estimate scaled_deviations(const Estimate& any_sum, const Estimate& any_squares,
                                            double n) {
  const Estimate sum = any_sum.normalised();
  const Estimate squares = any_squares.normalised();
  Estimate result{};
  result.add_product(n, squares.head);
  result.add_product(-sum.head, sum.head);

  // (h + t)^2 is h^2 + 2 h t + t^2, and t^2 lies between 0 and the sum of the squares of t's
  // bounds.
  const bool negative = sum.head < 0;
  const Interval t = sum.tail;
  Interval tail{Down::fma(n, squares.tail.lower, result.tail.lower),
                Up::fma(n, squares.tail.upper, result.tail.upper)};
  tail = {Down::fma(-2 * sum.head, negative ? t.lower : t.upper, tail.lower),
          Up::fma(-2 * sum.head, negative ? t.upper : t.lower, tail.upper)};
  tail.lower = Down::fma(-t.lower, t.lower, Down::fma(-t.upper, t.upper, tail.lower));
  return {result.head, tail};
}

}  // namespace truevec::detail
