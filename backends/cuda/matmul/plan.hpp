#pragma once

// Which kernels a product gets: those for a matrix times a few vectors, tiles, or neither.

#include <optional>

#include "backends/cuda/gpu.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail::cuda {

/// Whether a ProductSum can keep a job's sums. Those of `float`s cannot settle a `double` result.
inline bool suits_product_sum(const ReduceJob& job) {
  const Epilogue& epilogue = job.epilogue;
  return (job.type == Type::f64 || (job.type == Type::f32 && !epilogue.is_fine())) &&
         epilogue.fold == Fold::products && !epilogue.skip_nan && epilogue.form == Form::rounded;
}

/// A matrix times a few vectors. The first axis of the job's `outer` runs over the matrix's lines.
struct GemvPlan {
  static constexpr int threads = 128;
  /// A thread loads this many packs in a step: of as many lines if the terms are neighbours, and of
  /// as many terms if the lines are.
  static constexpr int packs = 4;

  /// The lanes of a warp that share their lines. Each load of the warp takes whole cache lines.
  TRUEVEC_PORTABLE static constexpr int team_size(bool along) { return along ? 32 : 4; }

  ReduceJob job;
  Factor matrix{};
  Factor vectors{};
  std::int64_t terms = 0;
  /// Each sum is cut into parts, and the matrix's lines are dealt to so many blocks.
  int parts = 0;
  std::int64_t part_terms = 0;
  unsigned blocks_across = 0;
  /// How many vectors a thread takes.
  int bundle = 0;

  [[nodiscard]] Grid grid() const {
    return {divide_up(vectors.lines, bundle) * blocks_across * parts, threads};
  }
};

/// Nothing unless the product is one, of some size, whose matrix can be read in packs.
std::optional<GemvPlan> plan_gemv(const Gpu& gpu, const MatmulJob& product);

struct GemmPlan {
  /// Of a tile. Those of 32 use no tensor cores.
  int side;
  std::int64_t tiles;
  /// The blocks that share a tile (split-K).
  int parts;
  Grid grid;
};

/// The shared memory of a block, for tiles of 32, 64 and 128.
using TileBytes = int[3];

/// Whether tiles are quicker than teams.
bool suits_gemm(const MatmulJob& product);
GemmPlan plan_gemm(const Gpu& gpu, const MatmulJob& product, const TileBytes& bytes,
                   bool has_tensor_code);

std::string describe(const GemvPlan& plan);
std::string describe(const GemmPlan& plan);

}  // namespace truevec::detail::cuda
