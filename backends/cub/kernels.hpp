#pragma once

#include "backends/cuda/runtime.hpp"

namespace truevec::detail::yardstick {

void launch_map(const cuda::Launch& launch, const MapCall& call);

// CUB is slow to compile, so the reductions are two files. Each ignores the other's calls.
void launch_real_sum(const cuda::Launch& launch, const ReduceCall& call);
void launch_unrounded(const cuda::Launch& launch, const ReduceCall& call);

}  // namespace truevec::detail::yardstick
