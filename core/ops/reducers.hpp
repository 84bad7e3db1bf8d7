#pragma once

// The first pass over one group of a reduction with many outputs. The terms and the element type
// choose a reducer; all else is in the Epilogue.

#include "core/exact/division.hpp"
#include "core/ops/epilogue.hpp"
#include "core/ops/reduce.hpp"

namespace truevec::detail {

/// Where the elements of a batch stand, for `argmin` and `argmax`.
struct Places {
  std::int64_t first;
  /// Positive.
  std::int64_t step;
};

/// `add<N>` takes those of N elements whose bits are set in `mask`. `finish` is told how many the
/// group had, and writes element `at` of `out`; or it returns false, and leaves the group to an
/// ExactGroup.
template <class R>
concept GroupReducer = Mergeable<R> && Element<typename R::Element> &&
    requires(R state, const typename R::Element* x, Epilogue epilogue, void* out,
             std::int64_t number) {
  { R::inputs } -> std::convertible_to<int>;
  { R::can_doubt } -> std::convertible_to<bool>;
  state.template add<1>(x, x, 1U, Places{}, epilogue);
  { state.finish(epilogue, number, out, number) } -> std::same_as<bool>;
};

template <class T>
TRUEVEC_PORTABLE bool is_number(T element) {
  if constexpr (Real<T>) {
    const Compute<T> value = widen(element);
    return value == value;  // NOLINT(misc-redundant-expression): a NaN differs from itself
  } else {
    return true;
  }
}

/// An integer as two doubles, each of 32 bits.
TRUEVEC_PORTABLE Split as_doubles(std::int64_t value) {
  const std::int64_t low =
      value - static_cast<std::int64_t>(static_cast<std::uint64_t>(value) >> 32 << 32);
  return {static_cast<double>(value - low), static_cast<double>(low)};
}

/// Terms with a NaN operand are always left out, and missed in the count: then data with NaNs is
/// no slower than any other, whether they are skipped or not.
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
      const bool counts =
          (mask >> i & 1) != 0 && is_number(x[i]) && (inputs < 2 || is_number(y[i]));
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
    sum.template add<Count>(xs, ys, 0, 0);
  }

  TRUEVEC_PORTABLE void merge(const GroupSum& other) {
    sum.merge(other.sum);
    count += other.count;
  }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t terms, void* out,
                               std::int64_t at) const {
    constexpr bool values = std::is_same_v<Terms, Values>;
    Estimate total = sum.estimate;
    if (epilogue.form == Form::partial) return false;
    if (Terms::can_cancel && epilogue.onto) {
      if (values && terms == 0 && epilogue.spares_empty()) return true;
      total.add(epilogue.load_real(out, at));
    }
    const bool mean = values && epilogue.finish == Finish::mean;
    std::uint64_t bits = 0;
    if ((count != terms && !epilogue.skip_nan) || (mean && count == 0)) {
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
      const bool counts = (mask >> i & 1) != 0 && is_number(x[i]);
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

  TRUEVEC_PORTABLE void merge(const GroupMoments& other) {
    sum.merge(other.sum);
    squares.merge(other.squares);
    count += other.count;
    ones |= other.ones;
    zeros |= other.zeros;
  }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t terms, void* out,
                               std::int64_t at) const {
    if (epilogue.form == Form::partial || count >> 53 != 0) return false;
    const auto n = static_cast<double>(count);
    const bool mean = !Real<T> && epilogue.finish == Finish::mean;
    std::uint64_t bits = 0;
    if ((count != terms && !epilogue.skip_nan) || count == 0 || n <= epilogue.correction) {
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
    values.template add<Count>(x, x, 0, 0);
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
    sum.add(parts.error);
    squares.add_product(parts.error, parts.error);
    if (parts.rounded == 0) return;
    sum.add(parts.rounded);
    squares.add_product(2 * parts.rounded, parts.error);
    squares.add_product(parts.rounded, parts.rounded);
  }
};

template <class Terms, class T>
struct GroupIntegerSum {
  using Element = T;
  static constexpr int inputs = Terms::inputs;
  static constexpr bool can_doubt = false;

  std::uint64_t total;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* y, unsigned mask, Places /*places*/,
                            const Epilogue& /*epilogue*/) {
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      const auto term =
          Terms::term(static_cast<std::uint64_t>(x[i]), static_cast<std::uint64_t>(y[i]));
      total += (mask >> i & 1) != 0 ? term : 0;
    }
  }

  TRUEVEC_PORTABLE void merge(const GroupIntegerSum& other) { total += other.total; }

  /// Its state is also its result.
  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t /*terms*/, void* out,
                               std::int64_t at) const {
    epilogue.store(out, at, total + (epilogue.onto ? epilogue.load_integer(out, at) : 0));
    return true;
  }
};

/// All four of `min` to `argmax`.
template <class T>
struct GroupExtreme {
  using Element = T;
  using Rank = Ranking<T, true>;
  using Key = typename Rank::Key;
  static constexpr int inputs = 1;
  static constexpr bool can_doubt = false;

  /// The index with its bits inverted, so that the lowest wins and the zero state loses to all.
  std::uint64_t earliness;
  Key key;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* /*y*/, unsigned mask, Places places,
                            const Epilogue& epilogue) {
    const Key flip = direction(epilogue);
    Key best = 0;
    int place = -1;
    TRUEVEC_UNROLL
    for (int i = Count - 1; i >= 0; --i) {
      const bool number = is_number(x[i]);
      const Key next = number ? Rank::key_of_number(x[i]) ^ flip : ~Key{0};
      const bool wins = (mask >> i & 1) != 0 && (number || !epilogue.skip_nan) && next >= best;
      best = wins ? next : best;
      place = wins ? i : place;
    }
    if (place >= 0 && best >= key)
      merge({~static_cast<std::uint64_t>(places.first + place * places.step), best});
  }

  TRUEVEC_PORTABLE void merge(const GroupExtreme& other) {
    if (other.key > key || (other.key == key && other.earliness > earliness)) *this = other;
  }

  /// For the state of a piece whose indices count from `first`.
  void shift(std::int64_t first) { earliness -= earliness != 0 ? first : 0; }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t /*terms*/, void* out,
                               std::int64_t at) const {
    if (epilogue.form == Form::partial) {
      static_cast<GroupExtreme*>(out)[at] = *this;
      return true;
    }
    const bool nan = Real<T> && (earliness == 0 || key == ~Key{0});
    const T value = Rank::value(nan ? ~Key{0} : key ^ direction(epilogue));
    epilogue.store(out, at, epilogue.wants_index() ? ~earliness : bit_cast<Bits<T>>(value));
    return true;
  }

 private:
  TRUEVEC_PORTABLE static Key direction(const Epilogue& epilogue) {
    return epilogue.wants_greatest() ? 0 : ~Key{0};
  }
};

template <class Terms, class T>
using GroupSumOf =
    std::conditional_t<Real<T>, GroupSum<Terms, std::conditional_t<Real<T>, T, float>>,
                       GroupIntegerSum<Terms, T>>;

/// Calls `visitor` with the empty state of the reducer for `op` on `T`, which it must take.
template <class T, class Visitor>
void visit_group_reducer(Op op, const Visitor& visitor) {
  const Operation& operation = facts(op);
  if (operation.is_extreme()) return visitor(GroupExtreme<T>{});
  if (operation.fold == Fold::moments || (operation.is_statistic() && !Real<T>)) {
    return visitor(GroupMoments<T>{});
  }
  if (operation.fold == Fold::values) return visitor(GroupSumOf<Values, T>{});
  if (operation.fold == Fold::products) return visitor(GroupSumOf<Products, T>{});
  if constexpr (Real<T>) {
    if (operation.fold == Fold::squares) return visitor(GroupSum<Squares, T>{});
  }
  return visitor(GroupSumOf<SquaredDifferences, T>{});
}

template <class Visitor>
void visit_group_reducer(Op op, Type type, const Visitor& visitor) {
  visit_type(type, [&](auto element) { visit_group_reducer<decltype(element)>(op, visitor); });
}

}  // namespace truevec::detail
