#pragma once

// What the forms of every reduction and statistic share.

#include <type_traits>

#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec::detail {

template <class X>
using SumOf = Sum<ElementOf<X>>;

template <class X>
using StatisticOf = std::conditional_t<RealArray<X>, SumOf<X>, double>;

/// `y` is ignored by an operation with one input.
template <class X, class Y, class Out>
void reduce(Context& context, Op op, X& x, Y& y, const RawGrouping& grouping, Out& out,
            const ReduceOptions& options) {
  if constexpr (Vector<X> && Vector<Y>) check_same_length("x", raw(x), "y", raw(y));
  run(context,
      ReduceCall{op, type_of<ElementOf<X>>, type_of<ElementOf<Out>>, raw_array(as_nd_view(x)),
                 raw_array(as_nd_view(y)), raw_array(as_nd_view(out)), grouping, options});
}

/// Runs `write` on a one-element host array and returns that element.
template <class Result>
Result returned(auto write) {
  Result result{};
  write(View<Result>(&result, 1));
  return result;
}

template <class Result, class X, class Y>
Result reduced(Context& context, Op op, X& x, Y& y, const ReduceOptions& options) {
  return returned<Result>([&](auto out) { reduce(context, op, x, y, {}, out, options); });
}

}  // namespace truevec::detail
