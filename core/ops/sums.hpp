#pragma once

// The reducers that add up the terms of a formula.

#include "core/exact/wide_sum.hpp"
#include "core/ops/sum_formulas.hpp"

namespace truevec::detail {

template <class Terms, class T>
struct IntegerSum {
  using Element = T;
  using Result = std::int64_t;
  using Partial = IntegerSum;
  static constexpr int inputs = Terms::inputs;

  std::uint64_t total;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* y, std::int64_t /*first*/, std::int64_t /*step*/) {
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      total += Terms::term(static_cast<std::uint64_t>(x[i]), static_cast<std::uint64_t>(y[i]));
    }
  }

  TRUEVEC_PORTABLE void merge(const IntegerSum& other) { total += other.total; }

  TRUEVEC_PORTABLE void write(Output out) const {
    *static_cast<Result*>(out.data) = static_cast<Result>(total);
  }
};

/// An exactly rounded sum, in one pass or two. The first builds an Estimate, which nearly always
/// settles the result. If not, and the estimate is not exact, a second gives every element to
/// `add_exactly`.
template <class Terms, Real T>
struct RealSum {
  using Element = T;
  using Formula = Terms;
  using Result = Sum<T>;
  using Partial = WideSum<Result>;
  static constexpr int inputs = Terms::inputs;

  Estimate estimate;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* y, std::int64_t /*first*/, std::int64_t /*step*/) {
    // Plain bounds on a few terms cost a quarter of a TwoSum each. Without cancellation they are
    // tight enough for a `float` result; with it, they serve when they coincide, as they mostly do
    // for terms of up to 24 bits.
    constexpr bool exact_terms = Format<T>::has_exact_products;
    if constexpr (exact_terms && (!Terms::can_cancel || Terms::degree * Format<T>::digits <= 24)) {
      Interval bounds{};
      TRUEVEC_UNROLL
      for (int i = 0; i < Count; ++i) Terms::bound(bounds, to_double(x[i]), to_double(y[i]));
      if (!Terms::can_cancel) return estimate.add(bounds);
      if (bounds.is_point()) return estimate.add(bounds.lower);
    }
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      if constexpr (!exact_terms) {
        Terms::estimate(estimate, x[i], y[i]);
      } else {
        estimate.add(Terms::term(to_double(x[i]), to_double(y[i])));  // an exact term
      }
    }
  }

  TRUEVEC_PORTABLE void merge(const RealSum& other) { estimate.merge(other.estimate); }

  /// Sets `result`, if the first pass is enough for what `out` asks.
  TRUEVEC_PORTABLE bool settle(Output out, Result& result) const {
    return out.form == Form::rounded && estimate.round(out.finish == Finish::root, result);
  }

  /// For an estimate that is exact: puts it in `sum`, in place of a second pass.
  TRUEVEC_PORTABLE void add_estimate(Partial& sum) const {
    add_value(sum, estimate.head);
    add_value(sum, estimate.tail.lower);
  }

  /// Gives one term to a sink with the `add` and `add_non_finite` of a WideSum.
  template <class Sink>
  TRUEVEC_PORTABLE static void add_exactly(Sink& sink, T x_element, T y_element) {
    const double x = to_double(x_element);
    const double y = inputs > 1 ? to_double(y_element) : 0;
    if (is_finite(x) && is_finite(y)) {
      Terms::expand(x, y, Emit<Sink>{sink});
    } else {
      sink.add_non_finite(Terms::term(x, y));
    }
  }

 private:
  template <class Sink>
  struct Emit {
    Sink& sink;
    TRUEVEC_PORTABLE void operator()(double value) const { add_value(sink, value); }
    TRUEVEC_PORTABLE void operator()(double a, double b, int factor) const {
      add_product<T>(sink, a, b, factor);
    }
  };
};

}  // namespace truevec::detail
