#pragma once

// Reductions. Each has three forms. One writes a result for each of the `groups` (Axes, Segments,
// Keys or Windows) to `out`; one reduces everything to `out`, an array of one element; one waits
// and returns that value. On device memory alone the first two are queued: they do not wait, and a
// CUDA graph can capture them. Two inputs broadcast together, unless both are vectors.
//
// Where the context is exact, `sum`, `dot`, `norm` and the distances of reals are the true value of
// the whole formula, rounded once to nearest-even in the type of `out`; nothing overflows or
// underflows on the way. An integer result that does not fit is ErrorCode::overflow. A sum of
// nothing is 0.
//
// An empty array or axis has no extremes, and is an error. For a group that is empty or all
// skipped, `min` and `max` are NaN, or the greatest and the least integer, and an index is -1.
// Otherwise an index counts in C order over the reduced axes, or is the row's number for the
// other groupings.

#include <cstdint>

#include "truevec/detail/reduce.hpp"

namespace truevec {

/// The sum of x[i].
template <detail::Array X, detail::Grouping Groups, detail::SumOutput<X> Out>
void sum(Context& context, X&& x, const Groups& groups, Out&& out,
         const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::sum, x, x, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::SumOutput<X> Out>
void sum(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::sum, x, x, {}, out, options);
}
template <detail::Array X>
detail::SumOf<X> sum(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<detail::SumOf<X>>(context, detail::Op::sum, x, x, options);
}

/// The sum of x[i] * y[i].
template <detail::Array X, detail::Like<X> Y, detail::Grouping Groups, detail::SumOutput<X> Out>
void dot(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out,
         const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::dot, x, y, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::Like<X> Y, detail::SumOutput<X> Out>
void dot(Context& context, X&& x, Y&& y, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::dot, x, y, {}, out, options);
}
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> dot(Context& context, X&& x, Y&& y, const ReduceOptions& options = {}) {
  return detail::reduced<detail::SumOf<X>>(context, detail::Op::dot, x, y, options);
}

/// The square root of the sum of x[i]^2.
template <detail::RealArray X, detail::Grouping Groups, detail::SumOutput<X> Out>
void norm(Context& context, X&& x, const Groups& groups, Out&& out,
          const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::norm, x, x, raw_grouping(groups), out, options);
}
template <detail::RealArray X, detail::SumOutput<X> Out>
void norm(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::norm, x, x, {}, out, options);
}
template <detail::RealArray X>
detail::SumOf<X> norm(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<detail::SumOf<X>>(context, detail::Op::norm, x, x, options);
}

/// The sum of (x[i] - y[i])^2.
template <detail::Array X, detail::Like<X> Y, detail::Grouping Groups, detail::SumOutput<X> Out>
void squared_distance(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out,
                      const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::squared_distance, x, y, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::Like<X> Y, detail::SumOutput<X> Out>
void squared_distance(Context& context, X&& x, Y&& y, Out&& out,
                      const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::squared_distance, x, y, {}, out, options);
}
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> squared_distance(Context& context, X&& x, Y&& y,
                                  const ReduceOptions& options = {}) {
  return detail::reduced<detail::SumOf<X>>(context, detail::Op::squared_distance, x, y, options);
}

/// The square root of the sum of (x[i] - y[i])^2.
template <detail::RealArray X, detail::Like<X> Y, detail::Grouping Groups, detail::SumOutput<X> Out>
void distance(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out,
              const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::distance, x, y, raw_grouping(groups), out, options);
}
template <detail::RealArray X, detail::Like<X> Y, detail::SumOutput<X> Out>
void distance(Context& context, X&& x, Y&& y, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::distance, x, y, {}, out, options);
}
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> distance(Context& context, X&& x, Y&& y, const ReduceOptions& options = {}) {
  return detail::reduced<detail::SumOf<X>>(context, detail::Op::distance, x, y, options);
}

/// The least element. NaN wins, and -0 is below +0.
template <detail::Array X, detail::Grouping Groups, detail::OutputLike<X> Out>
void min(Context& context, X&& x, const Groups& groups, Out&& out,
         const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::min, x, x, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::OutputLike<X> Out>
void min(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::min, x, x, {}, out, options);
}
template <detail::Array X>
detail::ElementOf<X> min(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<detail::ElementOf<X>>(context, detail::Op::min, x, x, options);
}

/// The greatest element. NaN wins, and +0 is above -0.
template <detail::Array X, detail::Grouping Groups, detail::OutputLike<X> Out>
void max(Context& context, X&& x, const Groups& groups, Out&& out,
         const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::max, x, x, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::OutputLike<X> Out>
void max(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::max, x, x, {}, out, options);
}
template <detail::Array X>
detail::ElementOf<X> max(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<detail::ElementOf<X>>(context, detail::Op::max, x, x, options);
}

/// The lowest index at which `min` is found.
template <detail::Array X, detail::Grouping Groups, detail::OutputOf<std::int64_t> Out>
void argmin(Context& context, X&& x, const Groups& groups, Out&& out,
            const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::argmin, x, x, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::OutputOf<std::int64_t> Out>
void argmin(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::argmin, x, x, {}, out, options);
}
template <detail::Array X>
std::int64_t argmin(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<std::int64_t>(context, detail::Op::argmin, x, x, options);
}

/// The lowest index at which `max` is found.
template <detail::Array X, detail::Grouping Groups, detail::OutputOf<std::int64_t> Out>
void argmax(Context& context, X&& x, const Groups& groups, Out&& out,
            const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::argmax, x, x, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::OutputOf<std::int64_t> Out>
void argmax(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::argmax, x, x, {}, out, options);
}
template <detail::Array X>
std::int64_t argmax(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<std::int64_t>(context, detail::Op::argmax, x, x, options);
}

}  // namespace truevec
