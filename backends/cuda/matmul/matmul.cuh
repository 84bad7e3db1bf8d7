#pragma once

#include "backends/cuda/reduce/worklist.cuh"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail::cuda {

/// A matrix times a few vectors. The first axis of the job's `outer` runs over the matrix's lines.
struct GemvPlan {
  ReduceJob job;
  Factor matrix{};
  Factor vectors{};
  std::int64_t terms = 0;
  /// Each sum is cut into parts, and the matrix's lines are dealt to so many blocks.
  int parts = 0;
  std::int64_t part_terms = 0;
  unsigned blocks_across = 0;
};

/// Nothing unless the job is one, of some size, whose matrix can be read in packs.
std::optional<GemvPlan> as_thin_product(const ReduceJob& job, int multiprocessors);

/// Each writes the outputs that its bounds can settle, and files the others in `left`.
void launch_product(const Launch& launch, Arena& arena, const MatmulJob& product,
                    const Worklist& left);
void launch_product(const Launch& launch, Arena& arena, const GemvPlan& thin, const Worklist& left);

}  // namespace truevec::detail::cuda
