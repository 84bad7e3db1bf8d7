#pragma once

// How far the sum of a block of terms can err, known from a survey of its operands. u is 2^-53.

#include <cstdint>

#include "core/ops/arithmetic.hpp"

namespace truevec::detail {

/// Of a block whose terms are operands (`degree` 1) or products of two.
struct BlockFacts {
  int degree;
  double terms;
  /// No term meets more additions than this.
  double depth;
  /// G, the greatest magnitude of a term. It may be low by 2^-22 of itself, or have underflowed.
  double greatest;
  /// Every operand is a multiple of some power of two q that is at least this.
  double grain;
  /// Whether every term has a factor of zero.
  bool is_zero;

  /// At most 2^places times the power of two that every term is a multiple of.
  [[nodiscard]] double room(double two_to_places) const {
    return two_to_places * grain * (degree == 1 ? 1 : grain);
  }
};

/// For `float` operands whose terms are simply added in `double`. Each addition errs by u of a sum
/// of magnitudes, and a squared difference by 3 u of itself: (depth + 3) u terms G in all. One more
/// covers the second order, and a low G. Nothing is rounded if terms G is below 2^53 q^degree.
inline double plain_slack(const BlockFacts& block) {
  const double most = block.terms * block.greatest;
  return most < block.room(0x1p52) ? 0 : (block.depth + 4) * 0x1p-53 * most;
}

/// For `double` operands, sums start from a pivot so large that they keep its exponent. What an
/// addition rounds off is then found in two steps, and those rests are summed plainly.
///
/// P is a power of two above 4 terms G, and the pivot is 1.5 P. Sums stay within P / 2 of it even
/// all together, so they are multiples of 2 u P whose differences are exact. Each term leaves a
/// rest of at most u P, and a squared difference u P / 2 more for the error of its subtraction. A
/// rest is rounded up to twice on its own, drops less than that in the square of that error, and is
/// rounded `depth` times among the others. So their sum errs by less than (depth + 3) u terms 1.5 u
/// P, and the slack has 2 for that 1.5.
///
/// A product can underflow, but with P at least 2^-900 the margin covers that. The error of a sum
/// of values is a multiple of 2^-1074, so rounding the slack cannot take it below that error.
///
/// If terms u P is below 2^53 q^degree, no difference, rest or sum of rests is ever rounded.
struct Pivot {
  double value;
  double slack;

  explicit Pivot(const BlockFacts& block) {
    const double lowest = block.degree == 1 ? 0x1p-1022 : 0x1p-900;
    const double wanted = 8 * block.terms * block.greatest;
    const auto power = bit_cast<double>(bit_cast<std::uint64_t>(lowest > wanted ? lowest : wanted) &
                                        Format<double>::infinity);
    const bool exact = block.terms * power < block.room(0x1p106) || block.is_zero;
    value = 1.5 * power;
    slack = exact ? 0 : (block.depth + 3) * block.terms * 0x1p-105 * power;
  }
};

}  // namespace truevec::detail
