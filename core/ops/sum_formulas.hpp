#pragma once

// The terms that the summing reductions add up. Each formula gives its term in four ways:
//   term      in the arithmetic of its arguments
//   expand    exactly, as a value `emit(x)` or as products `emit(a, b, factor)`
//   estimate  added to an Estimate, for doubles
//   bound     added to an Interval, for doubles that hold narrower reals

#include "core/exact/estimate.hpp"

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

  TRUEVEC_PORTABLE static void expand(auto x, auto y, const auto& emit) {
    emit(x, x, 1);
    emit(x, y, -2);
    emit(y, y, 1);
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

}  // namespace truevec::detail
