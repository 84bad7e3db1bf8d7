#pragma once

#include "backends/cuda/runtime/runtime.hpp"

namespace truevec::detail::cuda {

/// Whether a job sums single values by key, with several to each key. Gathering those would read a
/// whole sector of memory for each.
bool suits_scatter(const ReduceJob& job);

void launch_scatter(const Launch& launch, const ReduceJob& job);

}  // namespace truevec::detail::cuda
