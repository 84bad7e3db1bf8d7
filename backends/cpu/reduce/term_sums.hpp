#pragma once

// The vector loops of the first pass, on `float` or `double` operands. They leave out terms with a
// NaN operand, and count them. The caller sets the floating-point mode.

#include "backends/cpu/operands.hpp"
#include "core/ops/visit.hpp"

namespace truevec::detail {

template <class Work>
using Adder = void (*)(const Work&, TallyView, Simd);

Adder<Lines> line_adder(Fold fold, Type operand);
Adder<Band> band_adder(Fold fold, Type operand);
/// Adds only the terms that have an infinite operand, to the high word of the first sum.
Adder<Lines> infinity_adder(Fold fold, Type operand);

/// The formulas for which strips.hpp has loops. A paired one is made of those, and any other is
/// summed exactly from the start.
constexpr bool has_first_pass(Fold fold) {
  return fold == Fold::values || fold == Fold::products || fold == Fold::squares ||
         fold == Fold::squared_differences || fold == Fold::moments;
}

/// The bounds for `float` operands are too wide to settle a `double` result.
constexpr Type operand_type(Type element, Type result) {
  return facts(element).sum == Type::f32 && result != Type::f64 ? Type::f32 : Type::f64;
}

/// Returns a function that runs `Kernel<fold, operand, width>::add`.
template <template <Fold, class, int> class Kernel, class Work>
Adder<Work> adder(Fold fold, Type operand) {
  Adder<Work> chosen = nullptr;
  visit_enum<Fold::least>(fold, [&]<class Which>(Which) {
    const auto choose = [&]<class T>(T) {
      if constexpr (has_first_pass(Which::value)) {
        chosen = [](const Work& work, TallyView tallies, Simd simd) {
          with_vectors(simd, [&]<class Width>(Width) {
            Kernel<Which::value, T, Width::value>::add(work, tallies);
          });
        };
      }
    };
    operand == Type::f32 ? choose(float{}) : choose(double{});
  });
  return chosen;
}

}  // namespace truevec::detail
