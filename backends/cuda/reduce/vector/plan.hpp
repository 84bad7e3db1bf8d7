#pragma once

#include <algorithm>

#include "backends/cuda/gpu.hpp"
#include "backends/cuda/tuning.hpp"
#include "core/plan/walk.hpp"

namespace truevec::detail::cuda {

/// The grid that reduces a vector. `work` counts the threads that would each load one batch.
inline Grid plan_vector_reduce(const Gpu& gpu, std::int64_t work) {
  const int threads = std::ranges::find_if(tuning::reduce_blocks, [&](const auto& block) {
                        return work <= block.work;
                      })->threads;
  const int most_blocks =
      std::min(gpu.multiprocessors, tuning::most_reduce_blocks(gpu.compute_major));
  return {std::clamp<std::int64_t>(divide_up(work, threads), 1, most_blocks), threads};
}

}  // namespace truevec::detail::cuda
