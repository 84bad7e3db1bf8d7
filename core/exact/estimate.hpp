#pragma once

// A sum kept to about 106 bits, with proven bounds. Rounding is monotonic, so when both bounds
// round to the same number, that number is the exactly rounded sum.

#include "core/exact/directed.hpp"

namespace truevec::detail {

/// The true sum lies between `head + tail.lower` and `head + tail.upper`. While nothing had to be
/// rounded the two are equal, which is what settles exact ties and exact zeros. Overflow and
/// non-finite terms leave a part that is not finite, and then nothing is claimed.
struct Estimate {
  double head;
  Interval tail;

  TRUEVEC_PORTABLE void add(double value) {
    const Split sum = two_sum(head, value);
    head = sum.rounded;
    tail.add(sum.error);
  }

  TRUEVEC_PORTABLE void add(Interval value) {
    add(value.lower);
    tail.upper = Up::add(tail.upper, Up::add(value.upper, -value.lower));
  }

  TRUEVEC_PORTABLE void add_product(double a, double b) {
    const double product = a * b;
    Interval error{-product, -product};
    error.add_product(a, b);
    merge({product, error});
  }

  TRUEVEC_PORTABLE void merge(const Estimate& other) {
    tail.add(other.tail);
    add(other.head);
  }

  /// The same sum, with as much of it as can be in the head.
  [[nodiscard]] TRUEVEC_PORTABLE Estimate normalised() const {
    const Split low = two_sum(head, tail.lower);
    return {low.rounded, {low.error, Up::add(low.error, Up::add(tail.upper, -tail.lower))}};
  }

  /// Stands for this one before a type narrower than `double`, but not under a root. It settles a
  /// sum that lies within a double's spacing of a tie, as one in 2^28 sums of `float`s does.
  [[nodiscard]] TRUEVEC_PORTABLE Estimate to_odd() const {
    return {0, {add_to_odd(head, tail.lower), add_to_odd(head, tail.upper)}};
  }

  /// Whether the sum is exactly `head + tail.lower`.
  [[nodiscard]] TRUEVEC_PORTABLE bool is_exact() const {
    return tail.is_point() && is_finite(head) && is_finite(tail.lower);
  }

  /// Sets `result` to the exactly rounded sum or its root; false if the bounds leave it in doubt.
  template <class Result>
  TRUEVEC_PORTABLE bool round(bool root, Result& result) const {
    const Interval bounds = std::is_same_v<Result, double> ? nearest(root) : enclosing(root);
    result = from_double<Result>(bounds.lower);
    const auto other = from_double<Result>(bounds.upper);
    return bit_cast<Bits<Result>>(result) == bit_cast<Bits<Result>>(other) &&
           is_finite(bounds.lower) && is_finite(bounds.upper);
  }

  /// Doubles on either side of the sum or its root.
  [[nodiscard]] TRUEVEC_PORTABLE Interval enclosing(bool root) const {
    // Adding zero turns the -0 of an exact cancellation, rounded down, into +0.
    const Interval sum{Down::add(head, tail.lower) + 0.0, Up::add(head, tail.upper)};
    if (!root || sum.upper == 0) return sum;

    // The root of s is guess + (s - guess^2) / (guess + root), and `slope` is a power of two no
    // less than 1 / guess. That spares a second root and a division, and keeps an exact root exact.
    const double guess = std::sqrt(sum.lower);
    const auto slope = bit_cast<double>((2046 - (bit_cast<std::uint64_t>(guess) >> 52)) << 52);
    const double deficit = Down::fma(-guess, guess, sum.lower);
    const double excess = Up::fma(-guess, guess, sum.upper);
    return {Down::fma(deficit > 0 ? 0 : deficit, slope, guess),
            Up::fma(excess < 0 ? 0 : excess, slope, guess)};
  }

  /// Bounds on the double nearest to the sum or its root.
  [[nodiscard]] TRUEVEC_PORTABLE Interval nearest(bool root) const {
    if (!root || (head == 0 && tail.lower == 0 && tail.upper == 0)) {
      return {head + tail.lower, head + tail.upper};
    }
    const Split low = two_sum(head, tail.lower);
    // With the sum s above 2^-900, its root is above 2^-450 and so a multiple of 2^-502. Then
    // s - guess^2 is a multiple of 2^-1004, which does not underflow, so the fma gives it exactly.
    // Underflow in a later step errs by 2^-1074, which no double beside such a root can notice.
    if (!(low.rounded > 0x1p-900)) return {0, 1};

    // With u = 2^-53 and r = s - guess^2, the root is guess + r / (guess + root). The guess is
    // within 1.5u of the root, so `step` errs by 0.75u for dividing by twice the guess instead, and
    // by u for each of its three roundings. A root is concave, so that of the upper bound lies at
    // most `width` further, to within 4.5u. The two sums below add 2u. All that is under 7u of
    // |step| + width, and the margin is 32u of it.
    const double guess = std::sqrt(low.rounded);
    const double slope = 0.5 / guess;
    const double step = (std::fma(-guess, guess, low.rounded) + low.error) * slope;
    const double width = (tail.upper - tail.lower) * slope;
    const double margin = 0x1p-48 * (std::fabs(step) + width);
    return {guess + (step - margin), guess + (step + width + margin)};
  }
};

}  // namespace truevec::detail
