#pragma once

// How the rows and columns of a product are scaled to whole numbers, how far the product of those
// can be from the true one, and what that settles. docs/exactness.md derives the bounds.

#include "core/exact/residues.hpp"
#include "core/ops/formulas.hpp"

namespace truevec::detail {

inline constexpr std::int64_t most_scaled_terms = 1 << 24;
/// A sum of so many terms of one sign errs by at most 2^-29 of itself.
inline constexpr double sum_margin = 1 + 0x1p-28;

/// A row of the left factor, or a column of the right.
struct Line {
  /// Only for distances.
  Estimate squares;
  /// These two are times 2^shift. The norm is not too small, and is not finite if a term is not.
  double norm;
  double greatest;
  int shift;
  /// The first and the last term that is not finite.
  int first_special;
  int last_special;
};

/// Gathers a Line from elements of this type, which is `float` or `double`.
template <class Value>
class LineStats {
 public:
  TRUEVEC_PORTABLE static LineStats empty() {
    LineStats stats{};
    stats.first_special_ = INT32_MAX;
    stats.last_special_ = -1;
    return stats;
  }

  TRUEVEC_PORTABLE void add(Value element) {
    greatest_ = std::fmax(greatest_, std::fabs(element));
    TRUEVEC_UNROLL
    for (int i = 0; i < ranges; ++i) {
      const double scaled = i == 0 ? element : element * power_of_two(shift_of(i));
      plain_[i] = std::fma(scaled, scaled, plain_[i]);
    }
  }

  TRUEVEC_PORTABLE void add_square(double element) { squares_.add_product(element, element); }

  /// If so, each term that was added since is also given to `note`.
  [[nodiscard]] TRUEVEC_PORTABLE bool has_special() const { return !is_finite(plain_[ranges - 1]); }

  TRUEVEC_PORTABLE void note(Value element, int term) {
    if (is_finite(element)) return;
    first_special_ = term < first_special_ ? term : first_special_;
    last_special_ = term > last_special_ ? term : last_special_;
  }

  TRUEVEC_PORTABLE void merge(const LineStats& other) {
    squares_.merge(other.squares_);
    TRUEVEC_UNROLL
    for (int i = 0; i < ranges; ++i) plain_[i] += other.plain_[i];
    greatest_ = std::fmax(greatest_, other.greatest_);
    if (other.first_special_ < first_special_) first_special_ = other.first_special_;
    if (other.last_special_ > last_special_) last_special_ = other.last_special_;
  }

  /// The range that is chosen has the greatest square between 2^-948 and 2^848, so the sum does not
  /// overflow, and underflow loses less than 2^-100 of it.
  [[nodiscard]] TRUEVEC_PORTABLE Line line() const {
    int range = 0;
    double plain = plain_[0];
    if constexpr (ranges > 1) {
      range = greatest_ > 0x1p400 ? 2 : greatest_ < 0x1p-400 ? 1 : 0;
      plain = range == 2 ? plain_[2] : range == 1 ? plain_[1] : plain;
    }
    return {squares_,
            std::sqrt(plain) * sum_margin,
            greatest_ * power_of_two(shift_of(range)),
            shift_of(range),
            first_special_,
            last_special_};
  }

 private:
  /// The squares of doubles need more exponents than a double has.
  static constexpr int ranges = sizeof(Value) == 8 ? 3 : 1;
  TRUEVEC_PORTABLE static int shift_of(int range) {
    return range == 0 ? 0 : range == 1 ? 600 : -600;
  }

  Estimate squares_;
  double plain_[ranges];
  Value greatest_;
  int first_special_;
  int last_special_;
};

/// A norm that leaves the whole numbers one of at most `root`. Rounding moves each term by at most
/// a half.
TRUEVEC_PORTABLE double room_for(double root, std::int64_t terms) {
  return root - 0.5 * std::sqrt(static_cast<double>(terms));
}

/// Multiplies a line by the greatest power of two that keeps its norm within `room`.
class Scaler {
 public:
  TRUEVEC_PORTABLE Scaler(const Line& line, double room)
      : shift_(line.shift),
        rest_(line.norm > 0 && is_finite(line.norm)
                  ? static_cast<int>(
                        (bit_cast<std::int64_t>(room) - bit_cast<std::int64_t>(line.norm)) >> 52)
                  : 0) {}

  [[nodiscard]] TRUEVEC_PORTABLE int exponent() const { return shift_ + rest_; }

  /// Exact, but that a `double` which would come near underflow gives 2^-100. Both round to 0, and
  /// this drops more.
  template <class Value>
  TRUEVEC_PORTABLE double operator()(Value element) const {
    if constexpr (sizeof(Value) < 8) return element * power_of_two(rest_);
    const double scaled = element * power_of_two(shift_) * power_of_two(rest_);
    return element != 0 && std::fabs(scaled) < 0x1p-100 ? 0x1p-100 : scaled;
  }

  /// At least every magnitude, before and after rounding, with a margin for the sum of what was
  /// dropped. NaN for a line that is not finite.
  [[nodiscard]] TRUEVEC_PORTABLE double greatest(const Line& line) const {
    if (!is_finite(line.norm)) return NAN;
    return line.norm > 0 ? (line.greatest * power_of_two(rest_) + 0.5) * sum_margin : 0;
  }

 private:
  int shift_;
  int rest_;
};

/// A line after scaling by 2^exponent and rounding.
struct ScaledLine {
  /// The sum of the magnitudes that rounding dropped.
  double dropped;
  double greatest;
  int exponent;
};

/// With a = A + s and b = B + t, where A and B are whole, a b - A B = s b + A t.
TRUEVEC_PORTABLE double slack_of(const ScaledLine& a, const ScaledLine& b) {
  return std::fma(a.dropped, b.greatest, b.dropped * a.greatest);
}

/// Whether whole numbers below 2^200 can be divided by 2^exponent without rounding.
TRUEVEC_PORTABLE bool can_unscale(int exponent) { return exponent >= -800 && exponent <= 1000; }

/// Sets `result` to the dot product of two lines and the bias `old`, unless that is in doubt.
template <class Result, int Limbs>
TRUEVEC_PORTABLE bool settle_product(const Rebuilt<Limbs>& whole, const ScaledLine& a,
                                     const ScaledLine& b, double old, Result& result) {
  const int exponent = a.exponent + b.exponent;
  if constexpr (std::is_same_v<Result, double>) {
    // It is rounded while it is scaled, which is the same for any result that is not subnormal.
    Estimate sum = whole.estimate(slack_of(a, b));
    if (old != 0) {
      const double scaled = std::ldexp(old, exponent);
      if (std::ldexp(scaled, -exponent) != old) return false;
      sum.add(scaled);
    }
    double nearest = 0;
    const bool settled = sum.round(false, nearest);
    result =
        can_unscale(exponent) ? nearest * power_of_two(-exponent) : std::ldexp(nearest, -exponent);
    return settled && (nearest == 0 || std::fabs(result) > 0x1p-1022);
  } else {
    const Interval bounds = whole.enclosing(slack_of(a, b));
    const double unit = power_of_two(-exponent);
    // Adding zero turns the -0 of an exact cancellation, rounded down, into +0.
    const double lower = Down::fma(bounds.lower, unit, old) + 0.0;
    result = from_double<Result>(lower);
    const auto other = from_double<Result>(Up::fma(bounds.upper, unit, old));
    return bit_cast<Bits<Result>>(result) == bit_cast<Bits<Result>>(other) && is_finite(lower) &&
           can_unscale(exponent);
  }
}

/// The sum of two lines' squared differences, from the sum of all their squares. It is not finite
/// if it cannot be told.
template <int Limbs>
TRUEVEC_PORTABLE Estimate squared_distance_of(const Rebuilt<Limbs>& whole, const ScaledLine& a,
                                              const ScaledLine& b, Estimate squares) {
  const int exponent = a.exponent + b.exponent;
  const Estimate cross = whole.estimate(slack_of(a, b));
  const double factor = can_unscale(exponent) ? -power_of_two(1 - exponent) : NAN;
  squares.merge({cross.head * factor,
                 {Down::fma(cross.tail.upper, factor, 0), Up::fma(cross.tail.lower, factor, 0)}});
  return squares.normalised();
}

/// The sum of the terms with an operand that is not finite, which is then the result. It is 0 if
/// there are none, or if only a search would find them all. `term(i)` is term i in plain
/// arithmetic.
template <class Term>
TRUEVEC_PORTABLE double special_sum(const Line& a, const Line& b, const Term& term) {
  if (std::isnan(a.norm) || std::isnan(b.norm)) return NAN;
  if (a.first_special < a.last_special || b.first_special < b.last_special) return 0;
  return (a.last_special >= 0 ? term(a.last_special) : 0) +
         (b.last_special >= 0 ? term(b.last_special) : 0);
}

}  // namespace truevec::detail
