#pragma once

// The one table of operations. Core, the command line, Python, perf and the tests all read it.

#include <cstddef>
#include <span>
#include <string_view>

#include "truevec/detail/elements.hpp"

namespace truevec::detail {

/// The number of an operation's row.
// clang-format off
enum class Op { add, subtract, multiply, squared_difference, scale, axpby, fill, copy,
                divide, sqrt,
                exp, log, tanh, erf, sin, cos, tan, atan, exp2, expm1, log2, log10, log1p, rsqrt,
                sigmoid, erfinv, pow,
                uniform, normal, random_bits,
                sum, dot, norm, squared_distance, distance, min, max, argmin, argmax,
                mean, var, stddev, weighted_mean, cov, corr };
// clang-format on

/// What a reduction keeps of its elements: sums, each with its Formula in core/ops/formulas.hpp, or
/// from `least` on the element that ranks first.
enum class Fold {
  values,
  products,
  squares,
  squared_differences,
  /// The values and their squares.
  moments,
  /// The products of values and weights, and the weights.
  weighted,
  /// The moments of each input, and their products.
  comoments,
  least,
  greatest,
  least_index,
  greatest_index,
  /// An elementwise operation.
  none
};

/// What is made of a sum before its one rounding.
enum class Finish { value, root, mean, variance, deviation, ratio, covariance, correlation };

/// The element types that an operation takes. `floats` are `float` and the 16-bit reals.
enum class Domain { all, reals, floats, integers };

struct Operation {
  Op op;
  std::string_view name;
  /// How many arrays it reads.
  int inputs;
  std::string_view summary;
  Domain domain = Domain::all;
  Fold fold = Fold::none;
  Finish finish = Finish::value;

  /// The elementwise operations are arithmetic, functions or random, each with its own kernels.
  [[nodiscard]] constexpr bool is_function() const { return op >= Op::exp && op <= Op::pow; }
  [[nodiscard]] constexpr bool is_random() const { return op >= Op::uniform && op < Op::sum; }
  [[nodiscard]] constexpr bool is_reduction() const { return fold != Fold::none; }
  /// Whether it divides one sum by another, or by the number of terms.
  [[nodiscard]] constexpr bool is_statistic() const { return finish >= Finish::mean; }
  [[nodiscard]] constexpr bool takes_correction() const {
    return fold == Fold::moments || finish == Finish::covariance;
  }
  [[nodiscard]] constexpr bool is_sum() const { return fold < Fold::least && !is_statistic(); }
  [[nodiscard]] constexpr bool is_extreme() const { return is_reduction() && fold >= Fold::least; }
  [[nodiscard]] constexpr bool is_index() const {
    return fold == Fold::least_index || fold == Fold::greatest_index;
  }

  [[nodiscard]] constexpr bool takes(Type type) const {
    if (domain == Domain::integers) return !is_real(type);
    return domain == Domain::all ||
           (domain == Domain::reals ? is_real(type) : facts(type).sum == Type::f32);
  }

  /// Unless the caller chooses.
  [[nodiscard]] constexpr Type result_type(Type input) const {
    if (is_statistic() && !is_real(input)) return Type::f64;
    return is_index() ? Type::i64 : is_extreme() ? input : facts(input).sum;
  }

  /// Sums and statistics round to any real type.
  [[nodiscard]] constexpr bool can_give(Type input, Type result) const {
    return result == result_type(input) || (!is_extreme() && is_real(result));
  }
};

// clang-format off
inline constexpr Operation operation_rows[] = {
    {Op::add, "add", 2, "Add two arrays, element by element"},
    {Op::subtract, "subtract", 2, "Subtract one array from another"},
    {Op::multiply, "multiply", 2, "Multiply two arrays, element by element"},
    {Op::squared_difference, "squared_difference", 2, "Square each difference of two arrays"},
    {Op::scale, "scale", 1, "Multiply an array by a number"},
    {Op::axpby, "axpby", 2, "Add multiples of two arrays"},
    {Op::fill, "fill", 0, "Set every element to one number"},
    {Op::copy, "copy", 1, "Copy an array"},
    {Op::divide, "divide", 2, "Divide one array by another", Domain::reals},
    {Op::sqrt, "sqrt", 1, "The square root of each element", Domain::reals},
    {Op::exp, "exp", 1, "The exponential of each element", Domain::floats},
    {Op::log, "log", 1, "The natural logarithm of each element", Domain::floats},
    {Op::tanh, "tanh", 1, "The hyperbolic tangent of each element", Domain::floats},
    {Op::erf, "erf", 1, "The error function of each element", Domain::floats},
    {Op::sin, "sin", 1, "The sine of each element", Domain::floats},
    {Op::cos, "cos", 1, "The cosine of each element", Domain::floats},
    {Op::tan, "tan", 1, "The tangent of each element", Domain::floats},
    {Op::atan, "atan", 1, "The inverse tangent of each element", Domain::floats},
    {Op::exp2, "exp2", 1, "Two to the power of each element", Domain::floats},
    {Op::expm1, "expm1", 1, "One less than the exponential of each element", Domain::floats},
    {Op::log2, "log2", 1, "The logarithm to base 2 of each element", Domain::floats},
    {Op::log10, "log10", 1, "The logarithm to base 10 of each element", Domain::floats},
    {Op::log1p, "log1p", 1, "The natural logarithm of 1 plus each element", Domain::floats},
    {Op::rsqrt, "rsqrt", 1, "One over the square root of each element", Domain::floats},
    {Op::sigmoid, "sigmoid", 1, "The logistic function of each element", Domain::floats},
    {Op::erfinv, "erfinv", 1, "The inverse error function of each element", Domain::floats},
    {Op::pow, "pow", 2, "Raise one array to the powers in another", Domain::floats},
    {Op::uniform, "uniform", 0, "Uniform random numbers from 0 to below 1", Domain::reals},
    {Op::normal, "normal", 0, "Standard normal random numbers", Domain::reals},
    {Op::random_bits, "random_bits", 0, "Integers whose bits are all random", Domain::integers},
    {Op::sum, "sum", 1, "The sum of an array's elements", Domain::all, Fold::values},
    {Op::dot, "dot", 2, "The dot product of two arrays", Domain::all, Fold::products},
    {Op::norm, "norm", 1, "The Euclidean norm of an array", Domain::reals, Fold::squares,
     Finish::root},
    {Op::squared_distance, "squared_distance", 2, "The sum of two arrays' squared differences",
     Domain::all, Fold::squared_differences},
    {Op::distance, "distance", 2, "The Euclidean distance between two arrays", Domain::reals,
     Fold::squared_differences, Finish::root},
    {Op::min, "min", 1, "The least element", Domain::all, Fold::least},
    {Op::max, "max", 1, "The greatest element", Domain::all, Fold::greatest},
    {Op::argmin, "argmin", 1, "The first index of the least element, from 0, row by row",
     Domain::all, Fold::least_index},
    {Op::argmax, "argmax", 1, "The first index of the greatest element, from 0, row by row",
     Domain::all, Fold::greatest_index},
    {Op::mean, "mean", 1, "The mean of an array's elements", Domain::all, Fold::values,
     Finish::mean},
    {Op::var, "var", 1, "The variance", Domain::all, Fold::moments, Finish::variance},
    {Op::stddev, "stddev", 1, "The standard deviation", Domain::all, Fold::moments,
     Finish::deviation},
    {Op::weighted_mean, "weighted_mean", 2, "The mean of one array, with another for its weights",
     Domain::reals, Fold::weighted, Finish::ratio},
    {Op::cov, "cov", 2, "The covariance of two arrays", Domain::reals, Fold::comoments,
     Finish::covariance},
    {Op::corr, "corr", 2, "Pearson's correlation of two arrays", Domain::reals, Fold::comoments,
     Finish::correlation}};
// clang-format on
inline constexpr std::span operations{operation_rows};

static_assert(
    [] {
      for (std::size_t row = 0; row < operations.size(); ++row) {
        if (operations[row].op != static_cast<Op>(row)) return false;
        if (operations[row].is_reduction() != (operations[row].op >= Op::sum)) return false;
        if (operations[row].is_statistic() != (operations[row].op >= Op::mean)) return false;
      }
      return true;
    }(),
    "the rows follow Op, the reductions start at sum, and the statistics at mean");

inline constexpr auto maps = operations.first<static_cast<std::size_t>(Op::sum)>();
/// Everything that takes a grouping: the reductions, which also have kernels for one whole vector,
/// and then the statistics.
inline constexpr auto groupable = operations.subspan<maps.size()>();
inline constexpr auto statistics = operations.subspan<static_cast<std::size_t>(Op::mean)>();
inline constexpr auto reductions = groupable.first<groupable.size() - statistics.size()>();

constexpr const Operation& facts(Op op) { return operations[static_cast<std::size_t>(op)]; }
constexpr std::string_view name(Op op) { return facts(op).name; }

}  // namespace truevec::detail
