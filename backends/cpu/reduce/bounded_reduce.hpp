#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/vectors.hpp"

namespace truevec::detail {

/// The first pass of a rounded sum of a whole vector of reals. It writes the result if its bounds
/// settle it. For any other call, or in doubt, it writes nothing and returns false.
bool reduce_by_bounds(const VectorReduce& call, const Threads& threads, Simd simd);

}  // namespace truevec::detail
