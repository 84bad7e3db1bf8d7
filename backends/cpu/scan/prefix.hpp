#pragma once

// A running sum of reals that is always exact: two doubles, and a wide sum of what they lost. An
// output may replace its term, so no second pass could recover that.

#include "core/exact/two_words.hpp"
#include "core/exact/wide_sum.hpp"

namespace truevec::detail {

/// What the two words of a running sum lack. It is seldom touched, and they stay in registers.
class Remainder {
 public:
  struct Step {
    TwoWords words;
    std::uint64_t bits;
  };

  /// Each returns the words to start with: for no terms, or after some.
  TwoWords start() {
    additions_ = 0;
    non_finite_ = 0;
    return {};
  }
  TwoWords start(const WideSum<double>& before);

  /// Takes a finite number.
  void add(double lost);

  /// Adds any term to the whole sum and rounds that to `result`. The new words lack very little.
  Step settle(double high, double low, double term, Type result);

 private:
  using Wide = WideSum<double>;

  /// Moves the leading digits, of which `top` is the highest, into two words.
  TwoWords take_leading(int top, double sign);

  /// The plain sum of the terms that are not finite.
  double non_finite_;
  /// While there are none, `wide_` stands for zero whatever it holds.
  std::int64_t additions_;
  Wide wide_;
};

/// Adds a term to a running sum, and returns that rounded. The slack of `words` bounds `remainder`.
template <class Result, class T>
Result next_prefix(TwoWords& words, Remainder& remainder, T element) {
  const double term = widen(element);
  const Split top = two_sum(words.high, term);
  if (!std::is_same_v<T, double> &&
      std::fabs(top.error) + std::fabs(words.low) + words.slack == 0) {
    words.high = top.rounded;
    return static_cast<Result>(top.rounded);
  }
  const Split rest = two_sum(words.low, top.error);
  const TwoWords next{top.rounded, rest.rounded, words.slack + std::fabs(rest.error)};
  if (next.slack == 0) [[likely]] {
    words = next;
    return static_cast<Result>(std::is_same_v<Result, double> ? next.high + next.low
                                                              : add_to_odd(next.high, next.low));
  }
  const Verdict verdict = round_to<Result>(next);
  Remainder::Step step{next, verdict.bits};
  if (verdict.doubt != 0) {
    step = remainder.settle(words.high, words.low, term, type_of<Result>);
  } else if (rest.error != 0) {
    remainder.add(rest.error);
  }
  words = step.words;
  return bit_cast<Result>(static_cast<Bits<Result>>(step.bits));
}

}  // namespace truevec::detail
