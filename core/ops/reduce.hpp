#pragma once

// The reductions. A reducer is the running state of one operation on one element type: a trivial
// struct whose all-zero value is the empty state, with
//   Element, Result, inputs        what it reads and returns
//   add<N>(x, y, first, step)      takes N elements, which stand at first, first + step, ...
//   merge(other)                   takes another state, in any order
//   Partial                        what crosses chunks without rounding; it has `merge` too, and
//                                  `write(finish, out)`. The reducer itself, except in a RealSum.

#include "core/ops/extremes.hpp"
#include "core/ops/sums.hpp"
#include "core/ops/visit.hpp"

namespace truevec::detail {

template <class Terms, class T>
auto summing() {
  if constexpr (Real<T>) {
    return RealSum<Terms, T>{};
  } else {
    return IntegerSum<Terms, T>{};
  }
}

template <ReduceOp Op, class T>
auto make_reducer() {
  if constexpr (Op == ReduceOp::sum) return summing<Values, T>();
  if constexpr (Op == ReduceOp::dot) return summing<Products, T>();
  if constexpr (Op == ReduceOp::norm) return summing<Squares, T>();
  if constexpr (Op == ReduceOp::squared_distance) return summing<SquaredDifferences, T>();
  if constexpr (Op == ReduceOp::min) return Extreme<T, false>{};
  if constexpr (Op == ReduceOp::max) return Extreme<T, true>{};
  if constexpr (Op == ReduceOp::argmin) return ExtremeIndex<T, false>{};
  if constexpr (Op == ReduceOp::argmax) return ExtremeIndex<T, true>{};
}

/// Calls `visitor` with the empty state of the reducer for `op` on `type`.
template <class Visitor>
void visit_reducer(ReduceOp op, Type type, const Visitor& visitor) {
  visit_enum(op, [&](auto which) {
    visit_type(type, [&](auto element) {
      constexpr ReduceOp chosen = decltype(which)::value;
      using T = decltype(element);
      if constexpr (Real<T> || chosen != ReduceOp::norm) visitor(make_reducer<chosen, T>());
    });
  });
}

}  // namespace truevec::detail
