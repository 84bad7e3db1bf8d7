#pragma once

// The reducers that add up the terms of a formula.

#include "core/exact/wide_integer.hpp"
#include "core/exact/wide_sum.hpp"
#include "core/ops/reducer.hpp"

namespace truevec::detail {

/// Writes the sum of a whole vector, which is spent, in the epilogue's form.
template <class Range>
TRUEVEC_PORTABLE void write_sum(WideSum<Range>& sum, const Epilogue& epilogue, void* out) {
  if (epilogue.form == Form::rounded) {
    *static_cast<Range*>(out) =
        bit_cast<Range>(static_cast<Bits<Range>>(sum.round(type_of<Range>, epilogue.takes_root())));
    return;
  }
  sum.carry();
  TRUEVEC_UNROLL_PARTLY
  for (int i = 0; i < sum.size; ++i) static_cast<std::int64_t*>(out)[i] = sum.word[i];
}

/// Writes the sum of `terms` integers to element `at`, in the epilogue's form. One that does not
/// fit is reported, and not stored.
TRUEVEC_PORTABLE void write_sum(WideInteger sum, const Epilogue& epilogue, std::int64_t terms,
                                void* out, std::int64_t at) {
  if (epilogue.form == Form::rounded) {
    if (epilogue.type != Type::i64 && epilogue.type != Type::i32)
      return epilogue.store(out, at, sum.round(epilogue.type));
    if (epilogue.onto) sum.add(epilogue.load_integer(out, at));
    if (!sum.fits(8 * epilogue.size)) return epilogue.report_overflow();
    if (!epilogue.checks_only) epilogue.store(out, at, sum.word[0]);
    return;
  }
  const Digits<6> digits = sum.digits();
  if (epilogue.form == Form::wide) {
    auto& wide = *static_cast<WideSum<float>*>(out);
    TRUEVEC_NO_UNROLL
    for (std::int64_t& word : wide.word) word = 0;
    TRUEVEC_UNROLL
    for (int i = 0; i < 6; ++i)
      wide.word[i - wide.first_place] =
          digits.negative ? -std::int64_t{digits.digit[i]} : digits.digit[i];
    return;
  }
  std::int64_t* cell = epilogue.open_cell(out, at, terms);
  if (sum.fits(53))
    return KeptSum{static_cast<double>(static_cast<std::int64_t>(sum.word[0])), 0}.store(cell, 0);
  const KeptSum place = Spill::usual_place(epilogue.fold, at, 0);
  std::uint32_t* record = epilogue.spill.words + place.offset();
  RecordHead head{0, 0, digits.negative};
  TRUEVEC_UNROLL
  for (int i = 0; i < 6; ++i) {
    if (digits.digit[i] == 0 && head.place == i) {
      ++head.place;
      continue;
    }
    record[1 + i - head.place] = digits.digit[i];
    if (digits.digit[i] != 0) head.length = static_cast<std::uint8_t>(i + 1 - head.place);
  }
  record[0] = bit_cast<std::uint32_t>(head);
  place.store(cell, 0);
}

/// Gives `Terms::expand` a sum of integers to add to.
template <class Sum>
struct AddTo {
  Sum& sum;
  TRUEVEC_PORTABLE void operator()(auto... operands) const { sum.add(operands...); }
};

template <class TermsOfIt, class T>
struct IntegerSum {
  using Element = T;
  using Terms = TermsOfIt;
  static constexpr int inputs = Terms::inputs;
  static constexpr bool can_doubt = false;
  /// Whether a ShortSum takes its terms.
  static constexpr bool is_short = Terms::degree * sizeof(T) <= 8;

  WideInteger total;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* y, unsigned mask, Places /*places*/,
                            const Epilogue& /*epilogue*/) {
    std::conditional_t<is_short, ShortSum, WideInteger> batch{};
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      const bool counts = is_present(mask, i);
      Terms::expand(counts ? x[i] : T{}, counts && inputs > 1 ? y[i] : T{},
                    AddTo<decltype(batch)>{batch});
    }
    total.add(batch);
  }

  TRUEVEC_PORTABLE void merge(const IntegerSum& other) { total.add(other.total); }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t terms, void* out,
                               std::int64_t at) const {
    write_sum(total, epilogue, terms, out, at);
    return true;
  }
};

/// An exactly rounded sum of all its elements, in one pass or two. The first builds an Estimate,
/// which nearly always settles the result. If not, and the estimate is not exact, a second gives
/// every element to `add_exactly`.
template <class TermsOfIt, Real T>
struct RealSum {
  using Element = T;
  using Terms = TermsOfIt;
  using Result = Sum<T>;
  using Exact = WideSum<Result>;
  static constexpr int inputs = Terms::inputs;
  static constexpr bool can_doubt = true;

  Estimate estimate;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* xs, const T* ys, unsigned mask, Places /*places*/,
                            const Epilogue& /*epilogue*/) {
    T x[Count];
    T y[Count];
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      x[i] = is_present(mask, i) ? xs[i] : T{};
      y[i] = is_present(mask, i) ? ys[i] : T{};
    }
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

  /// It gives only `Result`.
  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t /*terms*/, void* out,
                               std::int64_t at) const {
    Result result{};
    if (epilogue.form != Form::rounded || !estimate.round(epilogue.takes_root(), result))
      return false;
    static_cast<Result*>(out)[at] = result;
    return true;
  }

  /// For an estimate that is exact: puts it in `sum`, in place of a second pass.
  TRUEVEC_PORTABLE void add_estimate(Exact& sum) const {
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
