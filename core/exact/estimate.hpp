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

  /// Whether the sum is exactly `head + tail.lower`.
  [[nodiscard]] TRUEVEC_PORTABLE bool is_exact() const {
    return tail.is_point() && is_finite(head) && is_finite(tail.lower);
  }

  /// Sets `result` to the exactly rounded sum or its root; false if the bounds leave it in doubt.
  TRUEVEC_PORTABLE bool round(bool root, double& result) const {
    if (!root || (head == 0 && tail.lower == 0 && tail.upper == 0)) {
      return agree(head + tail.lower, head + tail.upper, result);
    }
    return agree(root_bound(tail.lower, -1), root_bound(tail.upper, +1), result);
  }

  TRUEVEC_PORTABLE bool round(bool root, float& result) const {
    // Adding zero turns the -0 of an exact cancellation, rounded down, into +0.
    Interval sum{Down::add(head, tail.lower) + 0.0, Up::add(head, tail.upper)};
    if (root) sum = {Down::sqrt(sum.lower), Up::sqrt(sum.upper)};
    return agree(static_cast<float>(sum.lower), static_cast<float>(sum.upper), result);
  }

 private:
  template <class Result>
  TRUEVEC_PORTABLE static bool agree(Result lower, Result upper, Result& result) {
    result = lower;
    return bit_cast<Bits<Result>>(lower) == bit_cast<Bits<Result>>(upper) && is_finite(lower);
  }

  /// A bound on the rounded root of `head + rest`, or NaN. One Newton step gives the correction to
  /// a relative 2^-51, and it is pushed outward by 2^-48.
  [[nodiscard]] TRUEVEC_PORTABLE double root_bound(double rest, double direction) const {
    const Split sum = two_sum(head, rest);
    const double root = std::sqrt(sum.rounded);
    const double correction = (std::fma(-root, root, sum.rounded) + sum.error) / (2 * root);
    const double bound = root + (correction + direction * 0x1p-48 * std::fabs(correction));
    // Nearer to underflow, the residual above is not exact.
    return sum.rounded > 0x1p-900 ? bound : bit_cast<double>(+Format<double>::quiet_nan);
  }
};

}  // namespace truevec::detail
