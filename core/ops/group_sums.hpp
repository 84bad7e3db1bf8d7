#pragma once

// The first pass over one of many sums of reals, and over statistics. Unlike a RealSum these count
// their terms, and give any type.

#include "core/exact/division.hpp"
#include "core/ops/sums.hpp"

namespace truevec::detail {

/// An integer as two doubles, each of 32 bits.
TRUEVEC_PORTABLE Split as_doubles(std::int64_t value) {
  const std::int64_t low =
      value - static_cast<std::int64_t>(static_cast<std::uint64_t>(value) >> 32 << 32);
  return {static_cast<double>(value - low), static_cast<double>(low)};
}

/// For a form that is not rounded: writes the cell, if the estimates lost nothing.
template <int Room>
TRUEVEC_PORTABLE bool keep_if_exact(const Epilogue& epilogue, std::int64_t count,
                                    std::int64_t terms, const Estimate (&sums)[Room], void* out,
                                    std::int64_t at) {
  const int used = Room > 1 ? sums_of(epilogue.fold) : 1;
  bool exact = epilogue.form == Form::partial && (count == terms || epilogue.skip_nan);
  TRUEVEC_UNROLL
  for (int i = 0; i < Room; ++i) exact = exact && (i >= used || sums[i].is_exact());
  if (!exact) return false;
  std::int64_t* cell = epilogue.open_cell(out, at, count);
  TRUEVEC_UNROLL
  for (int i = 0; i < Room; ++i) {
    if (i < used) KeptSum{sums[i].head, sums[i].tail.lower}.store(cell, i);
  }
  return true;
}

/// Terms with a NaN operand are always left out, and missed in the count: then data with NaNs is
/// no slower than any other, whether they are skipped or not.
template <int Inputs, class T>
TRUEVEC_PORTABLE bool term_counts(const T* x, const T* y, unsigned mask, int i) {
  return is_present(mask, i) && is_number(x[i]) && (Inputs < 2 || is_number(y[i]));
}

template <class Terms, Real T>
struct GroupSum {
  using Element = T;
  static constexpr int inputs = Terms::inputs;
  static constexpr bool can_doubt = true;

  RealSum<Terms, T> sum;
  std::int64_t count;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* y, unsigned mask, Places /*places*/,
                            const Epilogue& epilogue) {
    T xs[Count];
    T ys[Count];
    int present = 0;
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      const bool counts = term_counts<inputs>(x, y, mask, i);
      xs[i] = counts ? x[i] : T{};
      ys[i] = counts && inputs > 1 ? y[i] : T{};
      present += counts ? 1 : 0;
    }
    count += present;
    if constexpr (Format<T>::has_exact_products && !Terms::can_cancel) {
      if (epilogue.is_fine()) {
        TRUEVEC_UNROLL
        for (int i = 0; i < Count; ++i) Terms::estimate(sum.estimate, widen(xs[i]), widen(ys[i]));
        return;
      }
    }
    add_all<Count>(sum, xs, ys, 0, 0);
  }

  TRUEVEC_PORTABLE void merge(const GroupSum& other) {
    sum.merge(other.sum);
    count += other.count;
  }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t terms, void* out,
                               std::int64_t at) const {
    constexpr bool values = std::is_same_v<Terms, Values>;
    Estimate total = sum.estimate;
    if (epilogue.form != Form::rounded)
      return keep_if_exact<1>(epilogue, count, terms, {total}, out, at);
    if (Terms::can_cancel && epilogue.onto) {
      if (values && terms == 0 && epilogue.spares_empty()) return true;
      total.add(epilogue.load_real(out, at));
    }
    const bool mean = values && epilogue.finish == Finish::mean;
    std::uint64_t bits = 0;
    if (epilogue.gives_nan(count, count != terms)) {
      bits = epilogue.nan();
    } else if (Format<T>::has_exact_products && Terms::can_cancel && !is_finite(total.head)) {
      // These terms are too small to overflow the head, which is their plain sum.
      bits = epilogue.non_finite(total.head);
    } else {
      if (mean) total = Divisor(static_cast<double>(count)).divide(total, epilogue.is_fine());
      if (count >> 53 != 0 || !epilogue.round(total, bits)) return false;
    }
    epilogue.store(out, at, bits);
    return true;
  }
};

/// For `var` and `stddev`, and for the `mean` of integers.
template <class T>
struct GroupMoments {
  using Element = T;
  static constexpr int inputs = 1;
  static constexpr bool can_doubt = true;

  Estimate sum;
  Estimate squares;
  std::int64_t count;
  /// The bits that are set in some term, and those that are clear in some. If no bit is both, the
  /// variance is 0, which no bounds could show once a square had to be rounded.
  Bits<Sum<T>> ones;
  Bits<Sum<T>> zeros;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* /*y*/, unsigned mask, Places /*places*/,
                            const Epilogue& epilogue) {
    T xs[Count];
    int present = 0;
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      const bool counts = term_counts<inputs>(x, x, mask, i);
      xs[i] = counts ? x[i] : T{};
      ones |= bit_cast<Bits<T>>(xs[i]);
      zeros |= counts ? static_cast<Bits<T>>(~bit_cast<Bits<T>>(x[i])) : 0;
      present += counts ? 1 : 0;
    }
    count += present;
    if constexpr (Real<T>) {
      add_reals<Count>(xs, epilogue.is_fine());
    } else {
      TRUEVEC_UNROLL
      for (int i = 0; i < Count; ++i) add_integer(xs[i]);
    }
  }

  /// Adds x - centre exactly. With one centre for all terms, a variance is the same, and a centre
  /// near them keeps their squares from cancelling.
  TRUEVEC_PORTABLE void add_shifted(T x, T centre) {
    if (!is_number(x)) return;
    ones |= bit_cast<Bits<T>>(x);
    zeros |= ~bit_cast<Bits<T>>(x);
    ++count;
    const Split difference = two_sum(x, -centre);
    add_two(difference.rounded, difference.error);
  }

  TRUEVEC_PORTABLE void merge(const GroupMoments& other) {
    sum.merge(other.sum);
    squares.merge(other.squares);
    count += other.count;
    ones |= other.ones;
    zeros |= other.zeros;
  }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t terms, void* out,
                               std::int64_t at) const {
    if (epilogue.form != Form::rounded)
      return keep_if_exact<2>(epilogue, count, terms, {sum, squares}, out, at);
    if (count >> 53 != 0) return false;
    const auto n = static_cast<double>(count);
    const bool mean = !Real<T> && epilogue.finish == Finish::mean;
    std::uint64_t bits = 0;
    if (epilogue.gives_nan(count, count != terms)) {
      bits = epilogue.nan();
    } else if (!is_finite(sum.head)) {
      if (std::is_same_v<T, double>) return false;  // It may have overflowed.
      bits = epilogue.nan();
    } else if (mean || (ones & zeros) != 0) {
      const Split freedom = two_sum(n, -epilogue.correction);
      const double product = n * freedom.rounded;
      const bool at_once = !mean && std::fma(n, freedom.rounded, -product) == 0;
      Estimate total = mean ? sum : scaled_deviations(sum, squares, n);
      TRUEVEC_NO_UNROLL
      for (int left = mean || at_once ? 1 : 2; left > 0; --left) {
        total = Divisor(at_once     ? product
                        : left == 1 ? n
                                    : freedom.rounded)
                    .divide(total, epilogue.is_fine());
      }
      // Where n - correction was rounded, it erred by at most 2^-53 of itself.
      if (freedom.error != 0) {
        const double slack = Up::fma(std::fabs(total.enclosing(false).upper), 0x1p-52, 0);
        total.tail.add({-slack, slack});
      }
      if (!epilogue.round(total, bits)) return false;
    }
    epilogue.store(out, at, bits);
    return true;
  }

 private:
  template <int Count>
  TRUEVEC_PORTABLE void add_reals(const T* x, bool fine) {
    RealSum<Values, T> values{sum};
    add_all<Count>(values, x, x, 0, 0);
    sum = values.estimate;
    // Rounded squares would not survive the cancellation that a mean far from zero brings. It is
    // just then that a few squares of narrow reals add up exactly.
    if constexpr (Format<T>::has_exact_products) {
      Interval bounds{};
      TRUEVEC_UNROLL
      for (int i = 0; i < Count; ++i) Squares::bound(bounds, widen(x[i]), 0);
      if (!fine) return squares.add(bounds);
      TRUEVEC_UNROLL
      for (int i = 0; i < Count; ++i) squares.add(double{widen(x[i])} * widen(x[i]));
    } else {
      TRUEVEC_UNROLL
      for (int i = 0; i < Count; ++i) squares.add_product(x[i], x[i]);
    }
  }

  TRUEVEC_PORTABLE void add_integer(T x) {
    const Split parts = sizeof(T) > 4 ? as_doubles(x) : Split{0, static_cast<double>(x)};
    add_two(parts.error, parts.rounded);
  }

  /// The term a + b, where b is mostly 0.
  TRUEVEC_PORTABLE void add_two(double a, double b) {
    sum.add(a);
    squares.add_product(a, a);
    if (b == 0) return;
    sum.add(b);
    squares.add_product(2 * b, a);
    squares.add_product(b, b);
  }
};

}  // namespace truevec::detail
