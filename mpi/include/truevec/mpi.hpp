#pragma once

// Reductions of an array whose pieces lie on the ranks of an MPI communicator.
//
// Every rank calls the same function with the same element type, on its own piece, which may be
// empty, and with a context of any backend. Where all the contexts are exact, every rank gets the
// bits that one process gets on the whole array. A call is the local reduction and one
// MPI_Allreduce. If it fails on any rank, all ranks throw the Error of the lowest such rank.

#include <mpi.h>

#include <array>
#include <optional>

#include "truevec/detail/all_reduce.hpp"
#include "truevec/truevec.hpp"

namespace truevec::detail {

template <class X>
Accumulator<ElementOf<X>> sum_over_ranks(Context& context, ReduceOp op, X& x, RawView y,
                                         MPI_Comm comm) {
  using State = Accumulator<ElementOf<X>>;
  return all_reduce<State>(comm, [&] {
    State state;
    reduce(context, op, Finish::partial, x, y, RawView{&state, 1});
    return state;
  });
}

inline Context& cpu_context() {
  thread_local Context context("cpu");
  return context;
}

/// The `min` or `max` of the elements seen so far, if there were any.
template <Element T, ReduceOp Op>
struct Candidate {
  std::optional<T> value;

  template <class X>
  static Candidate of(Context& context, X& x) {
    if (as_view(x).size() == 0) return {};
    return {returned<T>([&](auto out) { reduce(context, Op, Finish::value, x, {}, raw(out)); })};
  }

  /// Asks the cpu backend, so that NaN and -0 rank here as they do everywhere else.
  void merge(const Candidate& other) {
    if (value && other.value) {
      const std::array<T, 2> both{*value, *other.value};
      *this = of(cpu_context(), both);
    } else if (other.value) {
      *this = other;
    }
  }
};

template <ReduceOp Op, class X>
ElementOf<X> extreme_over_ranks(Context& context, X& x, MPI_Comm comm) {
  using State = Candidate<ElementOf<X>, Op>;
  const auto local = [&] {
    cpu_context();  // Made here, because a merge cannot report that it failed.
    return State::of(context, x);
  };
  const auto best = all_reduce<State>(comm, local).value;
  if (!best) {
    throw Error(ErrorCode::invalid_argument,
                "x is empty on every rank, so it has no least or greatest element");
  }
  return *best;
}

}  // namespace truevec::detail

namespace truevec::mpi {

/// The sum of x[i].
template <detail::Array X>
detail::SumOf<X> sum(Context& context, X&& x, MPI_Comm comm) {
  return detail::sum_over_ranks(context, detail::ReduceOp::sum, x, {}, comm).value();
}

/// The sum of x[i] * y[i].
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> dot(Context& context, X&& x, Y&& y, MPI_Comm comm) {
  return detail::sum_over_ranks(context, detail::ReduceOp::dot, x, detail::raw(y), comm).value();
}

/// The square root of the sum of x[i]^2.
template <detail::RealArray X>
detail::SumOf<X> norm(Context& context, X&& x, MPI_Comm comm) {
  return detail::sum_over_ranks(context, detail::ReduceOp::norm, x, {}, comm).root();
}

/// The sum of (x[i] - y[i])^2.
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> squared_distance(Context& context, X&& x, Y&& y, MPI_Comm comm) {
  const auto op = detail::ReduceOp::squared_distance;
  return detail::sum_over_ranks(context, op, x, detail::raw(y), comm).value();
}

/// The square root of the sum of (x[i] - y[i])^2.
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> distance(Context& context, X&& x, Y&& y, MPI_Comm comm) {
  const auto op = detail::ReduceOp::squared_distance;
  return detail::sum_over_ranks(context, op, x, detail::raw(y), comm).root();
}

/// The least element. NaN wins, -0 is below +0, and it is an error if every piece is empty.
template <detail::Array X>
detail::ElementOf<X> min(Context& context, X&& x, MPI_Comm comm) {
  return detail::extreme_over_ranks<detail::ReduceOp::min>(context, x, comm);
}

/// The greatest element. NaN wins, +0 is above -0, and it is an error if every piece is empty.
template <detail::Array X>
detail::ElementOf<X> max(Context& context, X&& x, MPI_Comm comm) {
  return detail::extreme_over_ranks<detail::ReduceOp::max>(context, x, comm);
}

}  // namespace truevec::mpi
