#pragma once

#include "core/host/simd.hpp"
#include "core/host/threads.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::detail {

/// The exact partial state of `count` elements of a reduction, from index `first`, computed on the
/// calling thread. Indices in it count from `first`, as Total::merge expects.
AnyPartial reduce_on_host(const ReduceCall& call, std::size_t first, std::size_t count,
                          Simd simd = best_simd());

/// Does the whole of a reduction, and writes its output.
void reduce_on_host(const ReduceCall& call, const Threads& threads);

}  // namespace truevec::detail
