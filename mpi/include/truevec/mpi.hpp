#pragma once

// Reductions of an array whose first axis is split over the ranks of an MPI communicator, in order.
//
// Every rank calls the same function with the same types and options, on its own piece, which may
// be empty, and with a context of any backend. Where all the contexts are exact, every rank gets
// the bits that one process gets on the whole array. Keys, offsets and the bounds of windows
// describe a rank's own rows, while windows of one length run on through the ranks. Axes that leave
// the first one give each rank its own rows of the result. If a call fails on any rank, all ranks
// throw the Error of the lowest such rank.

#include <mpi.h>

#include "truevec/detail/collectives.hpp"
#include "truevec/truevec.hpp"

namespace truevec::mpi {

/// The sum of x[i].
template <detail::Array X>
detail::SumOf<X> sum(Context& context, X&& x, MPI_Comm comm, const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::sum, detail::SumOf<X>>(context, x, x, comm, options);
}
template <detail::Array X, detail::Grouping Groups, detail::SumOutput<X> Out>
void sum(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
         const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::sum, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// The sum of x[i] * y[i].
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> dot(Context& context, X&& x, Y&& y, MPI_Comm comm,
                     const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::dot, detail::SumOf<X>>(context, x, y, comm, options);
}
template <detail::Array X, detail::Like<X> Y, detail::Grouping Groups, detail::SumOutput<X> Out>
void dot(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out, MPI_Comm comm,
         const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::dot, x, y, raw_grouping(groups), out, comm,
                            options);
}

/// The square root of the sum of x[i]^2.
template <detail::RealArray X>
detail::SumOf<X> norm(Context& context, X&& x, MPI_Comm comm, const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::norm, detail::SumOf<X>>(context, x, x, comm, options);
}
template <detail::RealArray X, detail::Grouping Groups, detail::SumOutput<X> Out>
void norm(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
          const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::norm, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// The sum of (x[i] - y[i])^2.
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> squared_distance(Context& context, X&& x, Y&& y, MPI_Comm comm,
                                  const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::squared_distance, detail::SumOf<X>>(context, x, y, comm,
                                                                            options);
}
template <detail::Array X, detail::Like<X> Y, detail::Grouping Groups, detail::SumOutput<X> Out>
void squared_distance(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out,
                      MPI_Comm comm, const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::squared_distance, x, y, raw_grouping(groups), out,
                            comm, options);
}

/// The square root of the sum of (x[i] - y[i])^2.
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> distance(Context& context, X&& x, Y&& y, MPI_Comm comm,
                          const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::distance, detail::SumOf<X>>(context, x, y, comm, options);
}
template <detail::RealArray X, detail::Like<X> Y, detail::Grouping Groups, detail::SumOutput<X> Out>
void distance(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out, MPI_Comm comm,
              const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::distance, x, y, raw_grouping(groups), out, comm,
                            options);
}

/// The sum of x[i], over their number.
template <detail::Array X>
detail::StatisticOf<X> mean(Context& context, X&& x, MPI_Comm comm,
                            const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::mean, detail::StatisticOf<X>>(context, x, x, comm, options);
}
template <detail::Array X, detail::Grouping Groups, detail::RealOutput Out>
void mean(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
          const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::mean, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// The sum of (x[i] - mean)^2, over n - correction.
template <detail::Array X>
detail::StatisticOf<X> var(Context& context, X&& x, MPI_Comm comm,
                           const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::var, detail::StatisticOf<X>>(context, x, x, comm, options);
}
template <detail::Array X, detail::Grouping Groups, detail::RealOutput Out>
void var(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
         const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::var, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// The square root of `var`.
template <detail::Array X>
detail::StatisticOf<X> stddev(Context& context, X&& x, MPI_Comm comm,
                              const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::stddev, detail::StatisticOf<X>>(context, x, x, comm,
                                                                        options);
}
template <detail::Array X, detail::Grouping Groups, detail::RealOutput Out>
void stddev(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
            const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::stddev, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// The sum of weights[i] * x[i], over the sum of the weights.
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> weighted_mean(Context& context, X&& x, Y&& weights, MPI_Comm comm,
                               const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::weighted_mean, detail::SumOf<X>>(context, x, weights, comm,
                                                                         options);
}
template <detail::RealArray X, detail::Like<X> Y, detail::Grouping Groups, detail::RealOutput Out>
void weighted_mean(Context& context, X&& x, Y&& weights, const Groups& groups, Out&& out,
                   MPI_Comm comm, const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::weighted_mean, x, weights, raw_grouping(groups),
                            out, comm, options);
}

/// The sum of (x[i] - mean of x) * (y[i] - mean of y), over n - correction.
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> cov(Context& context, X&& x, Y&& y, MPI_Comm comm,
                     const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::cov, detail::SumOf<X>>(context, x, y, comm, options);
}
template <detail::RealArray X, detail::Like<X> Y, detail::Grouping Groups, detail::RealOutput Out>
void cov(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out, MPI_Comm comm,
         const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::cov, x, y, raw_grouping(groups), out, comm,
                            options);
}

/// Pearson's correlation.
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> corr(Context& context, X&& x, Y&& y, MPI_Comm comm,
                      const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::corr, detail::SumOf<X>>(context, x, y, comm, options);
}
template <detail::RealArray X, detail::Like<X> Y, detail::Grouping Groups, detail::RealOutput Out>
void corr(Context& context, X&& x, Y&& y, const Groups& groups, Out&& out, MPI_Comm comm,
          const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::corr, x, y, raw_grouping(groups), out, comm,
                            options);
}

/// The least element. NaN wins, -0 is below +0, and it is an error if every piece is empty.
template <detail::Array X>
detail::ElementOf<X> min(Context& context, X&& x, MPI_Comm comm,
                         const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::min, detail::ElementOf<X>>(context, x, x, comm, options);
}
template <detail::Array X, detail::Grouping Groups, detail::OutputLike<X> Out>
void min(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
         const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::min, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// The greatest element. NaN wins, +0 is above -0, and it is an error if every piece is empty.
template <detail::Array X>
detail::ElementOf<X> max(Context& context, X&& x, MPI_Comm comm,
                         const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::max, detail::ElementOf<X>>(context, x, x, comm, options);
}
template <detail::Array X, detail::Grouping Groups, detail::OutputLike<X> Out>
void max(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
         const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::max, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// The lowest index of `min` in the whole array.
template <detail::Array X>
std::int64_t argmin(Context& context, X&& x, MPI_Comm comm, const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::argmin, std::int64_t>(context, x, x, comm, options);
}
template <detail::Array X, detail::Grouping Groups, detail::OutputOf<std::int64_t> Out>
void argmin(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
            const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::argmin, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// The lowest index of `max` in the whole array.
template <detail::Array X>
std::int64_t argmax(Context& context, X&& x, MPI_Comm comm, const ReduceOptions& options = {}) {
  return detail::over_ranks<detail::Op::argmax, std::int64_t>(context, x, x, comm, options);
}
template <detail::Array X, detail::Grouping Groups, detail::OutputOf<std::int64_t> Out>
void argmax(Context& context, X&& x, const Groups& groups, Out&& out, MPI_Comm comm,
            const ReduceOptions& options = {}) {
  detail::reduce_over_ranks(context, detail::Op::argmax, x, x, raw_grouping(groups), out, comm,
                            options);
}

/// Each of a contiguous range of Accumulators becomes the sum of that one on all ranks, which have
/// equally many. It takes one MPI_Allreduce, and a second if a sum is not finite, is past 2^128 or
/// has bits below 2^-256.
template <std::ranges::contiguous_range Range>
requires detail::is_accumulator<std::remove_reference_t<std::ranges::range_reference_t<Range>>>
void all_reduce(Range&& sums, MPI_Comm comm) {
  [&]<class T>(std::span<Accumulator<T>> all) {
    detail::all_reduce(detail::ranks_of(comm), detail::type_of<T>,
                       all.empty() ? nullptr : detail::Inside::of(all[0]).word, all.size());
  }(std::span(std::ranges::data(sums), std::ranges::size(sums)));
}

template <Element T>
void all_reduce(Accumulator<T>& sum, MPI_Comm comm) {
  all_reduce(std::span(&sum, 1), comm);
}

/// It becomes the sum of every rank's, which have one shape.
template <Element T>
void all_reduce(Partial<T>& partial, MPI_Comm comm) {
  detail::RawPartial& state = detail::Inside::of(partial);
  state = detail::all_reduce(detail::ranks_of(comm), [&] { return state; });
}

/// Each element of `out` becomes the sum over the ranks of that element of `x`, rounded once to the
/// same type, or for integers an error if that is too small. `out` may be `x`.
template <detail::Array X, detail::OutputLike<X> Out>
void all_reduce(Context& context, X&& x, Out&& out, MPI_Comm comm) {
  detail::all_reduce(detail::ranks_of(comm), detail::exchanges_of(comm), context,
                     detail::type_of<detail::ElementOf<X>>,
                     detail::raw_array(detail::as_nd_view(x)),
                     detail::raw_array(detail::as_nd_view(out)));
}

}  // namespace truevec::mpi
