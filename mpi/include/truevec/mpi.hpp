#pragma once

// Reductions of an array whose pieces lie on the ranks of an MPI communicator.
//
// Every rank calls the same function with the same element type, on its own piece, which may be
// empty, and with a context of any backend. Where all the contexts are exact, every rank gets the
// bits that one process gets on the whole array. A call is the local reduction and one
// MPI_Allreduce. If it fails on any rank, all ranks throw the Error of the lowest such rank.

#include <mpi.h>

#include "truevec/detail/all_reduce.hpp"
#include "truevec/truevec.hpp"

namespace truevec::detail {

template <Op Which, class Result, class X>
Result over_ranks(Context& context, X& x, RawView y, MPI_Comm comm) {
  constexpr Type type = type_of<ElementOf<X>>;
  using State = Total<partial_words(Which, type)>;
  const State total = all_reduce<State>(comm, [&] {
    State local(Which, type);
    local.add(context, raw(x), y);
    return local;
  });
  if (!total.has_result()) {
    throw Error(ErrorCode::invalid_argument,
                "x is empty on every rank, so it has no least or greatest element");
  }
  return returned<Result>([&](auto out) { total.write(Form::rounded, out.data()); });
}

}  // namespace truevec::detail

namespace truevec::mpi {

/// The sum of x[i].
template <detail::Array X>
detail::SumOf<X> sum(Context& context, X&& x, MPI_Comm comm) {
  return detail::over_ranks<detail::Op::sum, detail::SumOf<X>>(context, x, {}, comm);
}

/// The sum of x[i] * y[i].
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> dot(Context& context, X&& x, Y&& y, MPI_Comm comm) {
  return detail::over_ranks<detail::Op::dot, detail::SumOf<X>>(context, x, detail::raw(y), comm);
}

/// The square root of the sum of x[i]^2.
template <detail::RealArray X>
detail::SumOf<X> norm(Context& context, X&& x, MPI_Comm comm) {
  return detail::over_ranks<detail::Op::norm, detail::SumOf<X>>(context, x, {}, comm);
}

/// The sum of (x[i] - y[i])^2.
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> squared_distance(Context& context, X&& x, Y&& y, MPI_Comm comm) {
  return detail::over_ranks<detail::Op::squared_distance, detail::SumOf<X>>(context, x,
                                                                            detail::raw(y), comm);
}

/// The square root of the sum of (x[i] - y[i])^2.
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> distance(Context& context, X&& x, Y&& y, MPI_Comm comm) {
  return detail::over_ranks<detail::Op::distance, detail::SumOf<X>>(context, x, detail::raw(y),
                                                                    comm);
}

/// The least element. NaN wins, -0 is below +0, and it is an error if every piece is empty.
template <detail::Array X>
detail::ElementOf<X> min(Context& context, X&& x, MPI_Comm comm) {
  return detail::over_ranks<detail::Op::min, detail::ElementOf<X>>(context, x, {}, comm);
}

/// The greatest element. NaN wins, +0 is above -0, and it is an error if every piece is empty.
template <detail::Array X>
detail::ElementOf<X> max(Context& context, X&& x, MPI_Comm comm) {
  return detail::over_ranks<detail::Op::max, detail::ElementOf<X>>(context, x, {}, comm);
}

}  // namespace truevec::mpi
