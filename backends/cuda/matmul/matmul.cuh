#pragma once

#include "backends/cuda/matmul/plan.hpp"
#include "backends/cuda/reduce/worklist.cuh"

namespace truevec::detail::cuda {

/// Each writes the outputs that its bounds can settle, and files the others in `left`.
void launch_product(const Launch& launch, Arena& arena, const MatmulJob& product,
                    const Worklist& left);
void launch_product(const Launch& launch, Arena& arena, const GemvPlan& thin, const Worklist& left);

}  // namespace truevec::detail::cuda
