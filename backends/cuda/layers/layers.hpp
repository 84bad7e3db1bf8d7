#pragma once

// Each returns whether it has queued the job.

#include "backends/cuda/layers/plan.hpp"
#include "backends/cuda/runtime/runtime.hpp"

namespace truevec::detail::cuda {

bool launch_fused(const Launch& launch, const RowJob& job);
bool launch_fused(const Launch& launch, const AttentionJob& job);
bool launch_fused(const Launch& launch, const ConvJob& job);
bool launch_fused(const Launch& launch, const UnfoldJob& job);

}  // namespace truevec::detail::cuda
