#pragma once

// The first pass over the statistics of two inputs: the weighted mean, covariance and correlation.

#include "core/exact/ratios.hpp"
#include "core/ops/group_sums.hpp"

namespace truevec::detail {

TRUEVEC_PORTABLE TwoWords as_two_words(const Estimate& sum) {
  // Adding zero turns the -0 of an exact cancellation, rounded down, into +0.
  return {sum.head, sum.tail.lower + 0.0, Up::add(sum.tail.upper, -sum.tail.lower)};
}

/// Bounds on such a statistic of n terms. `sum(number)` gives each sum of its Formula.
template <Finish How, class Sums>
TRUEVEC_PORTABLE TwoWords pair_statistic(const Sums& sum, double n, double correction) {
  if constexpr (How == Finish::ratio) {
    return ratio_of(sum(0), sum(1));
  } else {
    const TwoWords both = scaled_deviations(sum(0), sum(2), sum(4), n);
    if constexpr (How == Finish::covariance) {
      return divide(divide(both, two_sum(n, -correction)), n);
    } else {
      return ratio_of(ratio_of(both, root(scaled_deviations(sum(0), sum(1), n))),
                      root(scaled_deviations(sum(2), sum(3), n)));
    }
  }
}

template <Fold Which, Real T>
struct PairSums {
  using Element = T;
  static constexpr int inputs = 2;
  static constexpr bool can_doubt = true;

  Estimate sums[Formula<Which>::sums];
  std::int64_t count;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* y, unsigned mask, Places /*places*/,
                            const Epilogue& epilogue) {
    double xs[Count];
    double ys[Count];
    int present = 0;
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      const bool counts = term_counts<inputs>(x, y, mask, i);
      xs[i] = widen(counts ? x[i] : T{});
      ys[i] = widen(counts ? y[i] : T{});
      present += counts ? 1 : 0;
    }
    count += present;
    // Plain bounds on a few exact terms are tight enough for a narrow result. Where the means are
    // far from zero, so that the sums cancel, such terms add up without rounding.
    if (Format<T>::has_exact_products && !epilogue.is_fine()) {
      Formula<Which>::for_each([&](auto terms, int number) {
        Interval bounds{};
        TRUEVEC_UNROLL
        for (int i = 0; i < Count; ++i) terms.bound(bounds, xs[i], ys[i]);
        sums[number].add(bounds);
      });
      return;
    }
    Formula<Which>::for_each([&](auto terms, int number) {
      TRUEVEC_UNROLL
      for (int i = 0; i < Count; ++i) {
        if constexpr (Format<T>::has_exact_products) {
          sums[number].add(terms.term(xs[i], ys[i]));
        } else {
          terms.estimate(sums[number], xs[i], ys[i]);
        }
      }
    });
  }

  TRUEVEC_PORTABLE void merge(const PairSums& other) {
    TRUEVEC_UNROLL
    for (int i = 0; i < Formula<Which>::sums; ++i) sums[i].merge(other.sums[i]);
    count += other.count;
  }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t terms, void* out,
                               std::int64_t at) const {
    if (epilogue.form != Form::rounded) return keep_if_exact(epilogue, count, terms, sums, out, at);
    Verdict verdict{epilogue.nan(), 0};
    if (!epilogue.gives_nan(count, count != terms)) {
      const TwoWords result = statistic(epilogue);
      verdict = visit_real(epilogue.type,
                           [&](auto element) { return round_to<decltype(element)>(result); });
    }
    if (verdict.doubt != 0 || count >> 53 != 0) return false;
    epilogue.store(out, at, verdict.bits);
    return true;
  }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE TwoWords statistic(const Epilogue& epilogue) const {
    const auto sum = [&](int number) { return as_two_words(sums[number]); };
    const auto n = static_cast<double>(count);
    if constexpr (Which == Fold::weighted) {
      return pair_statistic<Finish::ratio>(sum, n, 0);
    } else {
      return epilogue.finish == Finish::covariance
                 ? pair_statistic<Finish::covariance>(sum, n, epilogue.correction)
                 : pair_statistic<Finish::correlation>(sum, n, 0);
    }
  }
};

template <class R>
inline constexpr bool is_pair_sums = false;
template <Fold Which, class T>
inline constexpr bool is_pair_sums<PairSums<Which, T>> = true;

}  // namespace truevec::detail
