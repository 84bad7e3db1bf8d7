#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// Computes `count` elements of a map, from index `first`, on the calling thread.
void map_on_host(const MapCall& call, std::size_t first, std::size_t count,
                 Simd simd = best_simd());

/// The same, with the elements numbered as the job's walk numbers them.
void map_on_host(const MapJob& job, std::size_t first, std::size_t count);

void map_on_host(const MapCall& call, const Threads& threads);
void map_on_host(const MapJob& job, const Threads& threads);

}  // namespace truevec::detail
