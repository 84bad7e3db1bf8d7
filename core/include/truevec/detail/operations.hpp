#pragma once

// The one table of operations. Core, the command line, Python, perf and the tests all read it.

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "truevec/detail/elements.hpp"

namespace truevec::detail {

/// The number of an operation's row.
// clang-format off
enum class Op { add, subtract, multiply, squared_difference, scale, axpby, fill, copy,
                sum, dot, norm, squared_distance, distance, min, max, argmin, argmax };
// clang-format on

/// What a reduction keeps of its elements: a sum of terms, or the one that ranks first.
enum class Fold {
  values,
  products,
  squares,
  squared_differences,
  least,
  greatest,
  least_index,
  greatest_index,
  /// An elementwise operation.
  none
};

/// What is made of a sum before its one rounding.
enum class Finish { value, root };

struct Operation {
  Op op;
  std::string_view name;
  /// How many arrays it reads.
  int inputs;
  std::string_view summary;
  Fold fold = Fold::none;
  Finish finish = Finish::value;

  [[nodiscard]] constexpr bool is_reduction() const { return fold != Fold::none; }
  [[nodiscard]] constexpr bool is_sum() const { return fold < Fold::least; }
  [[nodiscard]] constexpr bool is_extreme() const { return is_reduction() && !is_sum(); }
  [[nodiscard]] constexpr bool is_index() const {
    return fold == Fold::least_index || fold == Fold::greatest_index;
  }

  [[nodiscard]] constexpr bool takes(Type type) const {
    return is_real(type) || finish != Finish::root;
  }

  [[nodiscard]] constexpr Type result_type(Type input) const {
    return is_index() ? Type::i64 : is_sum() ? facts(input).sum : input;
  }
};

// clang-format off
inline constexpr auto operations = std::to_array<Operation>({
    {Op::add, "add", 2, "Add two arrays, element by element"},
    {Op::subtract, "subtract", 2, "Subtract one array from another"},
    {Op::multiply, "multiply", 2, "Multiply two arrays, element by element"},
    {Op::squared_difference, "squared_difference", 2, "Square each difference of two arrays"},
    {Op::scale, "scale", 1, "Multiply an array by a number"},
    {Op::axpby, "axpby", 2, "Add multiples of two arrays"},
    {Op::fill, "fill", 0, "Set every element to one number"},
    {Op::copy, "copy", 1, "Copy an array"},
    {Op::sum, "sum", 1, "The sum of an array's elements", Fold::values},
    {Op::dot, "dot", 2, "The dot product of two arrays", Fold::products},
    {Op::norm, "norm", 1, "The Euclidean norm of an array", Fold::squares, Finish::root},
    {Op::squared_distance, "squared_distance", 2, "The sum of two arrays' squared differences",
     Fold::squared_differences},
    {Op::distance, "distance", 2, "The Euclidean distance between two arrays",
     Fold::squared_differences, Finish::root},
    {Op::min, "min", 1, "The least element", Fold::least},
    {Op::max, "max", 1, "The greatest element", Fold::greatest},
    {Op::argmin, "argmin", 1, "The first index of the least element, from 0, row by row",
     Fold::least_index},
    {Op::argmax, "argmax", 1, "The first index of the greatest element, from 0, row by row",
     Fold::greatest_index}});
// clang-format on

static_assert(
    [] {
      for (std::size_t row = 0; row < operations.size(); ++row) {
        if (operations[row].op != static_cast<Op>(row)) return false;
        if (operations[row].is_reduction() != (operations[row].op >= Op::sum)) return false;
      }
      return true;
    }(),
    "the rows follow Op, and the reductions start at sum");

inline constexpr auto maps = std::span(operations).first<static_cast<std::size_t>(Op::sum)>();
inline constexpr auto reductions = std::span(operations).subspan<maps.size()>();

constexpr const Operation& facts(Op op) { return operations[static_cast<std::size_t>(op)]; }
constexpr std::string_view name(Op op) { return facts(op).name; }

}  // namespace truevec::detail
