#pragma once

// The definitions of softmax, the norms and their gradients. A recipe is written against `Rows`,
// which is either the composition in rows.cpp or a fused kernel, so both follow the same steps.
//
// `Rows` has the arrays `x`, `y`, `weight` and `bias`. `map` applies a step, `greatest` and `sum`
// give a number for each row, and a sum is exact until it is rounded to the type that it names.
// `short_sum` is one to a double, then Shortened. `keep` marks values that are used again. No sum
// follows `write`, which may overwrite an input, so a kernel can start again if one is in doubt.

#include "core/layers/steps.hpp"
#include "core/plan/walk.hpp"

namespace truevec::detail {

enum class Recipe {
  softmax,
  log_softmax,
  softmax_gradient,
  log_softmax_gradient,
  norm,
  norm_gradient,
  unit_rows,
  count
};

/// A vector of any real type. Without data, an input has `constant`, and an output is not wanted.
struct AnyVector {
  void* data;
  Type type;
  std::int64_t stride;
  double constant;
};

/// A recipe on rows that are not empty. `out` may be the very same array as `x` or `y`.
struct RowJob {
  Recipe recipe;
  bool centred;
  double parameter;
  Walk rows;
  std::int64_t length;
  /// Of row 0.
  AnyVector x;
  AnyVector y;
  AnyVector out;
  AnyVector weight;
  AnyVector bias;
  /// Two numbers for each row, by its number in `rows`.
  AnyVector saved[2];
  /// Null, or a second output, in which the rows follow each other.
  float* terms;
};

template <Recipe Which, class Rows>
TRUEVEC_PORTABLE void follow(Rows& rows) {
  using namespace steps;
  const auto x = rows.x();
  const auto over_count = [&](const auto& sum) { return rows.map(Quotient{}, sum, rows.count()); };

  if constexpr (Which == Recipe::softmax || Which == Recipe::log_softmax) {
    const auto top = rows.greatest(x);
    if constexpr (Which == Recipe::softmax) {
      const auto powers = rows.keep(rows.map(Power{}, x, top));
      rows.write(Share{}, powers, rows.map(FloatInverse{}, rows.sum(float{}, powers)));
    } else {
      const auto total = rows.sum(float{}, rows.map(Power{}, x, top));
      rows.write(LogShare{}, x, top, rows.map(Log{}, total));
    }
  } else if constexpr (Which == Recipe::softmax_gradient) {
    const auto gradient = rows.y();
    rows.write(SoftmaxSlope{}, gradient, x, rows.short_sum(rows.map(Product{}, gradient, x)));
  } else if constexpr (Which == Recipe::log_softmax_gradient) {
    const auto gradient = rows.y();
    rows.write(LogSoftmaxSlope{}, gradient, x, rows.short_sum(gradient));
  } else if constexpr (Which == Recipe::norm) {
    const auto mean = rows.centred() ? over_count(rows.sum(double{}, x)) : rows.number(0);
    const auto squares = rows.short_sum(rows.map(SquaredDeviation{}, x, mean));
    const auto factor = rows.map(InverseDeviation{}, squares, rows.count(), rows.parameter());
    rows.write(Normalised{}, x, mean, factor, rows.weight(), rows.bias());
    rows.save(mean, factor);
  } else if constexpr (Which == Recipe::norm_gradient) {
    const auto gradient = rows.y();
    const auto factor = rows.saved(1);
    const auto standard = rows.keep(rows.map(Standardised{}, x, rows.saved(0), factor));
    // Their sums over the rows are the weight's gradient.
    rows.write_terms(FloatProduct{}, gradient, standard);
    const auto inner = rows.keep(rows.map(Product{}, gradient, rows.weight()));
    const auto mean = rows.centred() ? over_count(rows.short_sum(inner)) : rows.number(0);
    const auto along = over_count(rows.short_sum(rows.map(Product{}, inner, standard)));
    rows.write(NormSlope{}, inner, standard, mean, along, factor);
  } else {
    // For attention: each row over its unit. It saves the unit times the parameter, and the new
    // row's product with y.
    static_assert(Which == Recipe::unit_rows);
    const auto unit = rows.map(Unit{}, rows.short_sum(rows.map(Product{}, x, x)), rows.count());
    const auto small = rows.keep(rows.map(FloatProduct{}, x, rows.map(Inverse{}, unit)));
    const auto along = rows.sum(float{}, rows.map(Product{}, small, rows.y()));
    rows.write(Same{}, small);
    rows.save(rows.map(Product{}, unit, rows.parameter()), along);
  }
}

}  // namespace truevec::detail
