#pragma once

// The reducer of each operation and element type.

#include <optional>

#include "core/ops/extremes.hpp"
#include "core/ops/sums.hpp"
#include "core/ops/visit.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::detail {

template <class Terms, class T>
auto summing() {
  if constexpr (Real<T>) {
    return RealSum<Terms, T>{};
  } else {
    return IntegerSum<Terms, T>{};
  }
}

template <Fold Which, class T>
Reducer auto make_reducer() {
  if constexpr (Which == Fold::values) return summing<Values, T>();
  if constexpr (Which == Fold::products) return summing<Products, T>();
  if constexpr (Which == Fold::squares) return summing<Squares, T>();
  if constexpr (Which == Fold::squared_differences) return summing<SquaredDifferences, T>();
  if constexpr (Which == Fold::least) return Extreme<T, false>{};
  if constexpr (Which == Fold::greatest) return Extreme<T, true>{};
  if constexpr (Which == Fold::least_index) return ExtremeIndex<T, false>{};
  if constexpr (Which == Fold::greatest_index) return ExtremeIndex<T, true>{};
}

/// The first operation that needs this reducer, if any: no kernel is built for the others.
constexpr std::optional<Operation> user_of(Fold fold, Type type) {
  for (const Operation& operation : reductions) {
    if (operation.fold == fold && operation.takes(type)) return operation;
  }
  return std::nullopt;
}

/// Calls `visitor` with the empty state of the reducer for `op` on `type`.
template <class Visitor>
void visit_reducer(Op op, Type type, const Visitor& visitor) {
  visit_enum<Fold::none>(facts(op).fold, [&](auto fold) {
    visit_type(type, [&](auto element) {
      using T = decltype(element);
      constexpr auto user = user_of(decltype(fold)::value, type_of<T>);
      if constexpr (user.has_value()) {
        using R = decltype(make_reducer<decltype(fold)::value, T>());
        static_assert(R::inputs == user->inputs);
        static_assert(sizeof(typename R::Partial) <= 8 * partial_words(user->op, type_of<T>));
        visitor(R{});
      }
    });
  });
}

}  // namespace truevec::detail
