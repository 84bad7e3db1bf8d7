#pragma once

// The reducer of each operation and element type. Only the terms and the element type choose one;
// all else is in the Epilogue.

#include "core/ops/extremes.hpp"
#include "core/ops/pair_sums.hpp"
#include "core/ops/visit.hpp"

namespace truevec::detail {

template <class T>
using RealOr = std::conditional_t<Real<T>, T, float>;

template <class Terms, class T>
using GroupSumOf = std::conditional_t<Real<T>, GroupSum<Terms, RealOr<T>>, IntegerSum<Terms, T>>;

template <class Terms, class T>
using VectorSumOf = std::conditional_t<Real<T>, RealSum<Terms, RealOr<T>>, IntegerSum<Terms, T>>;

/// No kernel is built for a fold and a type that none of these operations has.
constexpr bool is_used(std::span<const Operation> rows, Fold fold, Type type) {
  return std::ranges::any_of(
      rows, [=](const Operation& row) { return row.fold == fold && row.takes(type); });
}

/// Calls `visitor` with the empty state of the reducer for `op` on `T`, which it must take.
template <class T, class Visitor>
void visit_reducer(Op op, const Visitor& visitor) {
  const Operation& operation = facts(op);
  if (operation.is_extreme()) return visitor(GroupExtreme<T>{});
  if (operation.is_statistic() && !Real<T>) return visitor(GroupMoments<T>{});
  visit_enum<Fold::least>(operation.fold, [&](auto fold) {
    constexpr Fold which = decltype(fold)::value;
    if constexpr (which == Fold::moments) {
      visitor(GroupMoments<T>{});
    } else if constexpr (is_paired(which)) {
      if constexpr (Real<T>) visitor(PairSums<which, T>{});
    } else if constexpr (is_used(groupable, which, type_of<T>)) {
      static_assert(Formula<which>::sums == 1,
                    "a formula of several sums needs a reducer of its own");
      visitor(GroupSumOf<typename Formula<which>::template Sum<0>, T>{});
    }
  });
}

template <class Visitor>
void visit_reducer(Op op, Type type, const Visitor& visitor) {
  visit_type(type, [&](auto element) { visit_reducer<decltype(element)>(op, visitor); });
}

template <Fold Which, class T>
Reducer auto vector_reducer() {
  if constexpr (Which < Fold::least) {
    return VectorSumOf<typename Formula<Which>::template Sum<0>, T>{};
  } else {
    return Extreme < T, Which == Fold::greatest || Which == Fold::greatest_index,
           Which >= Fold::least_index > {};
  }
}

/// The same for one whole vector, as `as_vector` admits it.
template <class Visitor>
void visit_vector_reducer(Op op, Type type, const Visitor& visitor) {
  visit_enum<Fold::none>(facts(op).fold, [&](auto fold) {
    visit_type(type, [&](auto element) {
      using T = decltype(element);
      constexpr Fold which = decltype(fold)::value;
      if constexpr (is_used(reductions, which, type_of<T>)) visitor(vector_reducer<which, T>());
    });
  });
}

}  // namespace truevec::detail
