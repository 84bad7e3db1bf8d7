#pragma once

// What each summing reduction adds up. A Formula lists its sums, each by its terms, and the row of
// the operation says how they are finished. Terms of zeros are zero, and are given in four ways:
//   term      in the arithmetic of its arguments
//   expand    exactly, as one value `emit(x)` or up to three products `emit(a, b, factor)` of its
//             operands, which it must pass on as they are. A factor is 1 or 2, with either sign.
//   estimate  added to an Estimate, for doubles
//   bound     added to an Interval, for doubles that hold narrower reals

#include <tuple>
#include <type_traits>

#include "core/exact/estimate.hpp"
#include "truevec/detail/operations.hpp"

namespace truevec::detail {

struct Values {
  static constexpr int inputs = 1;
  static constexpr int degree = 1;
  static constexpr bool can_cancel = true;

  TRUEVEC_PORTABLE static auto term(auto x, auto /*y*/) { return x; }
  TRUEVEC_PORTABLE static void expand(auto x, auto /*y*/, const auto& emit) { emit(x); }
  TRUEVEC_PORTABLE static void estimate(Estimate& sum, double x, double /*y*/) { sum.add(x); }
  TRUEVEC_PORTABLE static void bound(Interval& sum, double x, double /*y*/) { sum.add(x); }
};

struct Products {
  static constexpr int inputs = 2;
  static constexpr int degree = 2;
  static constexpr bool can_cancel = true;

  TRUEVEC_PORTABLE static auto term(auto x, auto y) { return x * y; }
  TRUEVEC_PORTABLE static void expand(auto x, auto y, const auto& emit) { emit(x, y, 1); }
  TRUEVEC_PORTABLE static void estimate(Estimate& sum, double x, double y) {
    sum.add_product(x, y);
  }
  TRUEVEC_PORTABLE static void bound(Interval& sum, double x, double y) { sum.add_product(x, y); }
};

struct Squares {
  static constexpr int inputs = 1;
  static constexpr int degree = 2;
  static constexpr bool can_cancel = false;

  TRUEVEC_PORTABLE static auto term(auto x, auto /*y*/) { return x * x; }
  TRUEVEC_PORTABLE static void expand(auto x, auto /*y*/, const auto& emit) { emit(x, x, 1); }
  TRUEVEC_PORTABLE static void estimate(Estimate& sum, double x, double /*y*/) {
    sum.add_product(x, x);
  }
  TRUEVEC_PORTABLE static void bound(Interval& sum, double x, double /*y*/) {
    sum.add_product(x, x);
  }
};

struct SquaredDifferences {
  static constexpr int inputs = 2;
  static constexpr int degree = 2;
  static constexpr bool can_cancel = false;

  TRUEVEC_PORTABLE static auto term(auto x, auto y) { return (x - y) * (x - y); }

  /// The distance of two integers is exact as an unsigned one, which saves two products.
  template <class T>
  TRUEVEC_PORTABLE static void expand(T x, T y, const auto& emit) {
    if constexpr (std::is_integral_v<T>) {
      using Unsigned = std::make_unsigned_t<T>;
      const Unsigned distance =
          static_cast<Unsigned>(x > y ? x : y) - static_cast<Unsigned>(x > y ? y : x);
      emit(distance, distance, 1);
    } else {
      emit(x, x, 1);
      emit(x, y, -2);
      emit(y, y, 1);
    }
  }

  TRUEVEC_PORTABLE static void estimate(Estimate& sum, double x, double y) {
    const Split difference = two_sum(x, -y);
    sum.add_product(difference.rounded, difference.rounded);
    sum.tail.add_product(2 * difference.rounded, difference.error);
    sum.tail.add_product(difference.error, difference.error);
  }

  /// The two roundings of a difference are equal or neighbours, so either has the true sign, and
  /// the one nearer to zero gives the lower square.
  TRUEVEC_PORTABLE static void bound(Interval& sum, double x, double y) {
    const double down = Down::add(x, -y);
    const double up = Up::add(x, -y);
    const bool negative = bit_cast<std::int64_t>(up) < 0;
    const double least = negative ? up : down;
    const double most = negative ? down : up;
    sum = {Down::fma(least, least, sum.lower), Up::fma(most, most, sum.upper)};
  }
};

/// The terms of one input, taken of the second.
template <class Terms>
struct OfY {
  static constexpr int inputs = 2;
  static constexpr int degree = Terms::degree;
  static constexpr bool can_cancel = Terms::can_cancel;

  TRUEVEC_PORTABLE static auto term(auto x, auto y) { return Terms::term(y, x); }
  TRUEVEC_PORTABLE static void expand(auto x, auto y, const auto& emit) {
    Terms::expand(y, x, emit);
  }
  TRUEVEC_PORTABLE static void estimate(Estimate& sum, double x, double y) {
    Terms::estimate(sum, y, x);
  }
  TRUEVEC_PORTABLE static void bound(Interval& sum, double x, double y) { Terms::bound(sum, y, x); }
};

template <class... Terms>
struct SumsOf {
  static constexpr int sums = sizeof...(Terms);
  static constexpr bool has_two_inputs = ((Terms::inputs > 1) || ...);
  template <int Number>
  using Sum = std::tuple_element_t<Number, std::tuple<Terms...>>;

  /// Calls `step(Terms{}, number)` for each sum.
  template <class Step>
  TRUEVEC_PORTABLE static void for_each(const Step& step) {
    int number = 0;
    (step(Terms{}, number++), ...);
  }
};

/// Not defined, so that a Fold without its formula does not compile.
template <Fold>
struct Formula;

// clang-format off
template <> struct Formula<Fold::values> : SumsOf<Values> {};
template <> struct Formula<Fold::products> : SumsOf<Products> {};
template <> struct Formula<Fold::squares> : SumsOf<Squares> {};
template <> struct Formula<Fold::squared_differences> : SumsOf<SquaredDifferences> {};
template <> struct Formula<Fold::moments> : SumsOf<Values, Squares> {};
template <> struct Formula<Fold::weighted> : SumsOf<Products, OfY<Values>> {};
template <> struct Formula<Fold::comoments>
    : SumsOf<Values, Squares, OfY<Values>, OfY<Squares>, Products> {};
// clang-format on

/// Of any formula.
inline constexpr int most_sums = Formula<Fold::comoments>::sums;

/// Whether it has several sums of two inputs.
TRUEVEC_PORTABLE constexpr bool is_paired(Fold fold) {
  return fold == Fold::weighted || fold == Fold::comoments;
}

/// Only the first sum of a formula records the terms that are not finite. Returns whether the
/// others then mean nothing. Weights still give an infinite mean its sign.
TRUEVEC_PORTABLE bool voids_other_sums(Fold fold, double first) {
  return fold == Fold::weighted ? !is_number(first) : !is_finite(first);
}

/// Returns `visitor(Formula<fold>{})`, for a fold that sums. Device code may call it.
template <int Index = 0, class Visitor>
TRUEVEC_PORTABLE constexpr auto visit_formula(Fold fold, const Visitor& visitor) {
  if constexpr (Index + 1 < static_cast<int>(Fold::least)) {
    if (static_cast<int>(fold) != Index) return visit_formula<Index + 1>(fold, visitor);
  }
  return visitor(Formula<static_cast<Fold>(Index)>{});
}

TRUEVEC_PORTABLE constexpr int sums_of(Fold fold) {
  return visit_formula(fold, [](auto formula) { return decltype(formula)::sums; });
}

/// An operation whose result, unfinished, is one sum of another's. If it has two inputs and the
/// other has one, both are that one.
struct SumAsOp {
  Op op;
  /// Whether it takes the other's second input alone.
  bool of_y;
};

constexpr SumAsOp op_of_sum(Op op, Type type, int number) {
  const Fold fold = facts(op).fold;
  if (!facts(op).is_statistic()) return {op, false};
  if (fold == Fold::weighted) return {number == 0 ? Op::dot : Op::sum, number > 0};
  if (number == most_sums - 1) return {Op::dot, false};
  return {number % 2 == 0 ? Op::sum : is_real(type) ? Op::norm : Op::dot, number > 1};
}

}  // namespace truevec::detail
