#pragma once

// What the forms of every reduction and statistic share.

#include <type_traits>

#include "truevec/context.hpp"
#include "truevec/detail/nd_calls.hpp"

namespace truevec::detail {

template <class X>
using SumOf = Sum<ElementOf<X>>;

template <class X>
using StatisticOf = std::conditional_t<RealArray<X>, SumOf<X>, double>;

/// Throws unless the two have one length.
void check_same_length(std::size_t x_size, std::size_t y_size);

/// `y` is ignored by an operation with one input.
template <class X, class Y, class Out>
void reduce(Context& context, Op op, X& x, Y& y, const RawGrouping& grouping, Out& out,
            const ReduceOptions& options) {
  constexpr Type type = type_of<ElementOf<X>>;
  constexpr Type out_type = type_of<ElementOf<Out>>;
  if constexpr (Vector<X> && Vector<Y> && Vector<Out>) {
    if (grouping.by == By::everything && !facts(op).is_statistic() && !options.skip_nan &&
        options.correction == 0 && out_type == facts(op).result_type(type)) {
      const RawView second = facts(op).inputs > 1 ? raw(y) : RawView{};
      return run(context, ReduceCall{op, type, Form::rounded, raw(x), second, raw(out)});
    }
  }
  if constexpr (Vector<X> && Vector<Y>) check_same_length(raw(x).size, raw(y).size);
  run(context, GroupCall{op, type, out_type, raw_array(as_nd_view(x)), raw_array(as_nd_view(y)),
                         raw_array(as_nd_view(out)), grouping, options});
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
