#pragma once

// Reductions of all the elements of a call. One whose result the caller waits for goes in pieces if
// it is long, and raises between them what a signal's handler raises.

#include "python/src/call.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::python {

struct Formula {
  const detail::Operation& reduction;
  Type out_type;
  ReduceOptions options;
};

/// Writes the result to the call's `out`, or without one to host memory at `result`.
void reduce_whole(const Formula& formula, Call& call, BackendName backend, void* result);

/// The state of an Accumulator that holds the sum. The inputs have one shape.
detail::AnyPartial unrounded_sum(const detail::Operation& reduction, Call& call,
                                 BackendName backend);

}  // namespace truevec::python
