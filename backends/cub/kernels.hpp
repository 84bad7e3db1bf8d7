#pragma once

#include <limits>

#include "backends/cuda/runtime/runtime.hpp"
#include "core/plan/vectors.hpp"

namespace truevec::detail::yardstick {

void launch_map(const cuda::Launch& launch, const MapJob& job);

// CUB is slow to compile, so the reductions are two files. Each ignores the other's calls.
void launch_real_sum(const cuda::Launch& launch, const VectorReduce& call);
void launch_unrounded(const cuda::Launch& launch, const VectorReduce& call);

/// Of rows and of groups, in a sum by keys: CUB sorts fastest with 32-bit keys and counts.
inline constexpr int most_keys = std::numeric_limits<int>::max();

// For the jobs that backend.cpp accepts.
void launch_group_sums(const cuda::Launch& launch, const ReduceJob& job);
void launch_prefix_sums(const cuda::Launch& launch, const ScanJob& job);

}  // namespace truevec::detail::yardstick
