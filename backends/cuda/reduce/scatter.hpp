#pragma once

#include "backends/cuda/reduce/scatter_plan.hpp"
#include "backends/cuda/runtime/runtime.hpp"

namespace truevec::detail::cuda {

void launch_scatter(const Launch& launch, const ReduceJob& job);

}  // namespace truevec::detail::cuda
