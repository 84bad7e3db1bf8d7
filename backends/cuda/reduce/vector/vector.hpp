#pragma once

#include "backends/cuda/runtime/runtime.hpp"
#include "core/plan/vectors.hpp"

namespace truevec::detail::cuda {

/// `kernel` may be null.
void launch_vector_reduce(const Launch& launch, const VectorReduce& call, const OwnKernel* kernel);

}  // namespace truevec::detail::cuda
