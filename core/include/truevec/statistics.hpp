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

/// The sum of weights[i] * x[i], over the sum of the weights. It is NaN if the weights add up to 0,
/// or one is not finite.
template <detail::RealArray X, detail::Like<X> Y, detail::Grouping Groups, detail::RealOutput Out>
void weighted_mean(Context& context, X&& x, Y&& weights, const Groups& groups, Out&& out,
                   const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::weighted_mean, x, weights, raw_grouping(groups), out,
                 options);
}
template <detail::RealArray X, detail::Like<X> Y, detail::RealOutput Out>
void weighted_mean(Context& context, X&& x, Y&& weights, Out&& out,
                   const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::weighted_mean, x, weights, {}, out, options);
}
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> weighted_mean(Context& context, X&& x, Y&& weights,
                               const ReduceOptions& options = {}) {
  return detail::reduced<detail::SumOf<X>>(context, detail::Op::weighted_mean, x, weights, options);
}

/// The sum of (x[i] - mean of x) * (y[i] - mean of y), over n - correction. A term that is not
/// finite makes it NaN.
template <detail::RealArray X, detail::Like<X> Y, detail::Grouping Groups, detail::RealOutput Out>
void cov(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out,
         const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::cov, x, y, raw_grouping(groups), out, options);
}
template <detail::RealArray X, detail::Like<X> Y, detail::RealOutput Out>
void cov(Context& context, X&& x, Y&& y, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::cov, x, y, {}, out, options);
}
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> cov(Context& context, X&& x, Y&& y, const ReduceOptions& options = {}) {
  return detail::reduced<detail::SumOf<X>>(context, detail::Op::cov, x, y, options);
}

/// Pearson's correlation: `cov` over the `stddev` of each input. It is NaN if either is constant.
template <detail::RealArray X, detail::Like<X> Y, detail::Grouping Groups, detail::RealOutput Out>
void corr(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out,
          const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::corr, x, y, raw_grouping(groups), out, options);
}
template <detail::RealArray X, detail::Like<X> Y, detail::RealOutput Out>
void corr(Context& context, X&& x, Y&& y, Out&& out, const ReduceOptions& options = {}) {
  detail::reduce(context, detail::Op::corr, x, y, {}, out, options);
}
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> corr(Context& context, X&& x, Y&& y, const ReduceOptions& options = {}) {
  return detail::reduced<detail::SumOf<X>>(context, detail::Op::corr, x, y, options);
}

}  // namespace truevec
