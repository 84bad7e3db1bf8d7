#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::detail {

/// The exact partial state of `count` elements of a reduction, from index `first`, computed on the
/// calling thread. Indices in it count from `first`, as Total::merge expects.
AnyPartial reduce_on_host(const ReduceCall& call, std::size_t first, std::size_t count,
                          Simd simd = best_simd());

/// Does the whole of a reduction, and writes its output.
void reduce_on_host(const ReduceCall& call, const Threads& threads);

}  // namespace truevec::detail
