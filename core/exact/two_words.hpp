#pragma once

// The first pass's numbers on a processor, which has no cheap directed rounding: two doubles and a
// bound on their error. Nothing here branches, so loops over them vectorise. u stands for 2^-53.

#include <cmath>
#include <cstdint>

#include "core/exact/directed.hpp"

namespace truevec::detail {

/// More than a few underflows can lose, even once divided by 2^-64.
inline constexpr double underflow_slack = 0x1p-1000;

/// Whether a number is so small that a remainder beside it may have underflowed.
TRUEVEC_PORTABLE bool is_tiny(double value) { return (value != 0) & (std::fabs(value) < 0x1p-900); }

/// The true number lies within `2 * slack` of `high + low`. Each step adds a true bound to `slack`,
/// and the factor 2 pays for rounding `slack` itself up to 2^51 times. While `slack` is 0 the
/// number is exact, which settles ties and zeros. With a part that is not finite nothing is
/// claimed.
struct TwoWords {
  double high;
  double low;
  double slack;

  /// A product of at least 2^-900 has no bits below 2^-1006, so its error is a double. That of a
  /// smaller one is rounded by at most 2^-1075.
  TRUEVEC_PORTABLE static TwoWords product(double a, double b) {
    const double rounded = a * b;
    const bool tiny = (std::fabs(rounded) < 0x1p-900) & (a != 0) & (b != 0);
    return {rounded, std::fma(a, b, -rounded), tiny ? underflow_slack : 0};
  }

  /// With a - b = d + e, leaving out e^2 errs by u^2 d^2. The rest of the square is at most 3 u
  /// d^2, so rounding it errs by 3 u^2 d^2. The slack is 8 u^2 d^2.
  TRUEVEC_PORTABLE static TwoWords squared_difference(double a, double b) {
    const auto [d, e] = two_sum(a, -b);
    const TwoWords square = product(d, d);
    return {square.high, std::fma(d + d, e, square.low),
            square.slack + (e != 0 ? 0x1p-103 * square.high : 0)};
  }

  TRUEVEC_PORTABLE void add(double value) {
    const Split top = two_sum(high, value);
    const Split rest = two_sum(low, top.error);
    *this = {top.rounded, rest.rounded, slack + std::fabs(rest.error)};
  }

  TRUEVEC_PORTABLE void add(const TwoWords& other) {
    const Split rest = two_sum(low, other.low);
    *this = {high, rest.rounded, slack + (other.slack + std::fabs(rest.error))};
    add(other.high);
  }

  /// The same number, with |low| at most u |high|.
  [[nodiscard]] TRUEVEC_PORTABLE TwoWords normalised() const {
    const Split sum = two_sum(high, low);
    return {sum.rounded, sum.error, slack};
  }

  [[nodiscard]] TRUEVEC_PORTABLE bool is_exact() const {
    return slack == 0 && is_finite(high + low);
  }
};

/// For a divisor from 2^-64 to 2^64. The remainder of a rounded quotient is a double, unless the
/// dividend is tiny. So two steps of long division leave out just `rest.error + remainder`, and a
/// quotient that two doubles can hold, as at a tie, stays exact.
TRUEVEC_PORTABLE TwoWords divide(const TwoWords& number, double divisor) {
  const auto [high, low, slack] = number.normalised();
  const double first = high / divisor;
  const Split rest = two_sum(std::fma(-first, divisor, high), low);
  const double second = rest.rounded / divisor;
  const double remainder = std::fma(-second, divisor, rest.rounded);
  const double left = slack + std::fabs(rest.error) + std::fabs(remainder);
  const bool inexact = (left != 0) | is_tiny(high) | is_tiny(rest.rounded);
  return {first, second, left / divisor + (inexact ? underflow_slack : 0)};
}

/// By d + e, where |e| <= u d. The quotient q by d is too large by q e / d, to within u^2 q. Using
/// `high` for q errs by 2 u^2 q, and the three roundings by 5 u^2 q more. The slack is 16 u^2 q.
TRUEVEC_PORTABLE TwoWords divide(const TwoWords& number, Split divisor) {
  const auto [high, low, slack] = divide(number, divisor.rounded);
  const double more = 0x1p-102 * std::fabs(high) + underflow_slack;
  return {high, low - high * (divisor.error / divisor.rounded),
          slack + ((divisor.error != 0) & (high != 0) ? more : 0)};
}

/// With g the rounded root of `high`, r = high - g^2 + low is at most 3 u g^2. The root is g + r /
/// 2g to within r^2 / 8 g^3 < 1.2 u^2 g, and the two roundings of that step add 3 u^2 g. The slack
/// is 16 u^2 g. An error in the number moves its root by at most that error over g.
TRUEVEC_PORTABLE TwoWords root(const TwoWords& number) {
  const auto [high, low, slack] = number.normalised();
  const double guess = std::sqrt(high);
  const double rest = std::fma(-guess, guess, high) + low;
  const double divisor = high == 0 ? 1 : guess;
  const bool exact = (rest == 0) & (slack == 0);
  const bool unknown = is_tiny(high) | ((high == 0) & !exact);
  return {guess, 0.5 * rest / divisor,
          unknown ? INFINITY : slack / divisor + (exact ? 0 : 0x1p-102 * guess)};
}

/// n * squares - sum^2. An error d in the sum s moves its square by at most (2 |s| + d) d, and that
/// bound may underflow.
TRUEVEC_PORTABLE TwoWords scaled_deviations(const TwoWords& any_sum, const TwoWords& any_squares,
                                            double n) {
  const TwoWords sum = any_sum.normalised();
  const TwoWords squares = any_squares.normalised();
  TwoWords result = TwoWords::product(n, squares.high);
  result.slack += n * squares.slack + 2 * (std::fabs(sum.high) + sum.slack) * sum.slack +
                  (sum.slack != 0 ? underflow_slack : 0);
  result.add(TwoWords::product(-sum.high, sum.high));
  result.add(TwoWords::product(n, squares.low));
  result.add(TwoWords::product(-2 * sum.high, sum.low));
  result.add(TwoWords::product(-sum.low, sum.low));
  return result;
}

/// Doubles that round to the result's type as a number below and one above the true one do. `Fine`
/// is for `double` results. The reach is 2 slack, and more for rounding `low` plus or minus it.
template <bool Fine>
TRUEVEC_PORTABLE Interval ends(const TwoWords& number) {
  const auto [high, low, slack] = number;
  const std::uint64_t inexact = -std::uint64_t{slack != 0};
  const auto reach =
      bit_cast<double>(bit_cast<std::uint64_t>(3 * slack + 0x1p-51 * std::fabs(low)) & inexact);
  if constexpr (Fine) return {high + (low - reach), high + (low + reach)};
  return {add_to_odd(high, low - reach), add_to_odd(high, low + reach)};
}

/// The bits of a result, which are right if `doubt` is 0.
struct Verdict {
  std::uint64_t bits;
  std::uint64_t doubt;
};

template <class Result>
TRUEVEC_PORTABLE Verdict round_to(const TwoWords& number) {
  const Interval bounds = ends<std::is_same_v<Result, double>>(number);
  const std::uint64_t lower = bit_cast<Bits<Result>>(static_cast<Result>(bounds.lower));
  const std::uint64_t upper = bit_cast<Bits<Result>>(static_cast<Result>(bounds.upper));
  const std::uint64_t unbounded = std::fabs(bounds.upper - bounds.lower) < INFINITY ? 0 : 1;
  return {lower, (lower ^ upper) | unbounded};
}

}  // namespace truevec::detail
