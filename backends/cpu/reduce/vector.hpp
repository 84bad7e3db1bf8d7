#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/vectors.hpp"

namespace truevec::detail {

/// The exact sum of a slice of the terms, as the state of an Accumulator, on the calling thread.
AnyAccumulation sum_on_host(Op op, Type type, const RawView& x, const RawView& y, Slice slice,
                            Simd simd = best_simd());

void reduce_vector(const VectorReduce& call, const Threads& threads, Simd simd);

}  // namespace truevec::detail
