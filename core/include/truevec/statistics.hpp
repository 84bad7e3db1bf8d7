#pragma once

// Statistics, in the three forms of a reduction. The division and the root are inside the one
// rounding. Integers give `double` unless `out` has another real type. With no
// terms, or no more of them than the correction, the result is NaN.

#include "truevec/detail/reduce.hpp"

namespace truevec {

/// The sum of x[i], over their number n.
template <detail::Array X, detail::Grouping Groups, detail::RealOutput Out>
void mean(Context& context, X&& x, const Groups& groups, Out&& out,
          const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::mean, x, x, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::RealOutput Out>
void mean(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::mean, x, x, {}, out, options);
}
template <detail::Array X>
detail::StatisticOf<X> mean(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<detail::StatisticOf<X>>(context, detail::Op::mean, x, x, options);
}

/// The sum of (x[i] - mean)^2, over n - correction. A term that is not finite makes it NaN.
template <detail::Array X, detail::Grouping Groups, detail::RealOutput Out>
void var(Context& context, X&& x, const Groups& groups, Out&& out,
         const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::var, x, x, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::RealOutput Out>
void var(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::var, x, x, {}, out, options);
}
template <detail::Array X>
detail::StatisticOf<X> var(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<detail::StatisticOf<X>>(context, detail::Op::var, x, x, options);
}

/// The square root of `var`.
template <detail::Array X, detail::Grouping Groups, detail::RealOutput Out>
void stddev(Context& context, X&& x, const Groups& groups, Out&& out,
            const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::stddev, x, x, raw_grouping(groups), out, options);
}
template <detail::Array X, detail::RealOutput Out>
void stddev(Context& context, X&& x, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::stddev, x, x, {}, out, options);
}
template <detail::Array X>
detail::StatisticOf<X> stddev(Context& context, X&& x, const ReduceOptions& options = {}) {
  return detail::reduced<detail::StatisticOf<X>>(context, detail::Op::stddev, x, x, options);
}

}  // namespace truevec
