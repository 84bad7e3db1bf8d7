#pragma once

// Bounds on the plain sum of a short chunk of products, from what is seen of its two lines on the
// way. u is 2^-53.

#include "core/exact/estimate.hpp"

namespace truevec::detail {

inline constexpr int most_chunk_terms = 256;

/// Times the norms, the most that a sum of so many products of floats errs. Each product is exact,
/// no term meets more roundings than there are terms, and by Cauchy and Schwarz their magnitudes
/// add to at most the norms' product. One more covers the second order.
TRUEVEC_PORTABLE double chunk_error(int terms) { return (terms + 1) * 0x1p-53; }

/// A sum of at most 64 products of doubles, each at most 2^-8 of a pivot that is a power of two
/// from 2^-900 to 2^1000. The head starts at the pivot and stays within a quarter of it, so each of
/// its steps is exact, and misses its product by at most u of the pivot.
class PivotedSum {
 public:
  static constexpr int most_terms = 64;

  PivotedSum() = default;
  TRUEVEC_PORTABLE explicit PivotedSum(double pivot) : head_(pivot), tail_(0) {}

  TRUEVEC_PORTABLE void add_product(double a, double b) {
    const double head = std::fma(a, b, head_);
    tail_ += std::fma(a, b, head_ - head);
    head_ = head;
  }

  /// Rounding what step i misses errs by u^2 of the pivot, and adding that to the tail by i u^2. In
  /// all that is 2144 u^2, and the ends below are rounded by 65 u^2 more. The reach is 4096 u^2.
  [[nodiscard]] TRUEVEC_PORTABLE Estimate estimate(double pivot) const {
    return {head_ - pivot, {std::fma(pivot, -0x1p-94, tail_), std::fma(pivot, 0x1p-94, tail_)}};
  }

  [[nodiscard]] TRUEVEC_PORTABLE double tail() const { return tail_; }

 private:
  double head_;
  double tail_;
};

}  // namespace truevec::detail
