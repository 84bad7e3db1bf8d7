#pragma once

// How far the sums of a tile can err. u is 2^-53, n the terms of a chunk, and `most` bounds the sum
// of the magnitudes of an output's terms.

#include <algorithm>

#include "backends/cpu/matmul/panels.hpp"
#include "core/exact/two_words.hpp"
#include "core/plan/walk.hpp"

namespace truevec::detail {

/// A longer sum of magnitudes could err by more than the margins here allow for.
inline constexpr std::int64_t most_tiled_terms = 1 << 24;

class TileBound {
 public:
  TileBound(bool two_words, std::int64_t terms, double scale)
      : floor_(two_words ? scale * underflow_slack : 0) {
    const auto n = static_cast<double>(std::min<std::int64_t>(terms, Panels::most_terms));
    const auto chunks = static_cast<double>(divide_up(terms, Panels::most_terms));
    // Plain sums: no term meets more than n + chunks roundings, and three more as a squared
    // difference. Another one covers the second order, and the error of `most`.
    //
    // Two words: the head stays below 9 most, so each step misses at most 9 u most, and the parts
    // of squared differences that it leaves out add to 2 u most. That bounds a chunk's tail by t u
    // most, with t = 9 n + 2. It is rounded at most 3 n times. The low word takes the tails, and u
    // most for each chunk, and is rounded twice for each. A hundredth more covers all that is
    // smaller.
    const double low = 9 * n + 2 + chunks;
    error_ = scale * (two_words ? 1.01 * (3 * n + 2 * chunks) * low * 0x1p-106
                                : (n + chunks + 4) * 0x1p-53);
    exact_below_ = two_words ? 0x1p105 / low : 0x1p52;
  }

  /// For a TwoWords, which doubles it. If all terms are multiples of `grain`, so is every number on
  /// the way, and none that is below 2^53 of it is rounded.
  [[nodiscard]] double slack(double most, double grain) const {
    const bool exact = (most < exact_below_ * grain) & (grain > 0x1p-900);
    return exact ? 0 : 0.5 * error_ * most + floor_;
  }

 private:
  double error_;
  double exact_below_;
  /// For the products of doubles that underflow.
  double floor_;
};

/// The lowest set bit of a number's magnitude, or infinity for zero.
inline double grain_of(double element) {
  const double magnitude = std::fabs(element);
  const auto bits = bit_cast<std::uint64_t>(magnitude);
  const double lowest = magnitude - bit_cast<double>(bits << 12 != 0 ? bits & (bits - 1) : 0);
  return lowest > 0 ? lowest : INFINITY;
}

}  // namespace truevec::detail
