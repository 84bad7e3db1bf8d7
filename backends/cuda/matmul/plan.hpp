#pragma once

// Which kernels a product gets, and the panels that it is cut into to bound their scratch memory.

#include <optional>

#include "backends/cuda/gpu.hpp"
#include "core/exact/moduli_choice.hpp"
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

  [[nodiscard]] Grid grid() const { return {vectors.lines * blocks_across * parts, threads}; }
};

/// Nothing unless the product is one, of some size, whose matrix can be read in packs.
std::optional<GemvPlan> plan_gemv(const Gpu& gpu, const MatmulJob& product);

/// Tiles that read the factors in place. Each has 32 lines of the `wide` factor, and `lines` of the
/// other.
struct DirectPlan {
  static constexpr int warps = 4;
  static constexpr int threads = 32 * warps;
  /// Of shared memory, for the outputs in doubt.
  static constexpr std::size_t list_bytes = 9 << 10;

  /// Intervals on the FP64 tensor cores, for 8 or 32 lines a warp, or plain arithmetic for 4.
  enum class Sums { thin, square, plain };

  TRUEVEC_PORTABLE static constexpr int warp_lines(Sums of) {
    return of == Sums::thin ? 8 : of == Sums::square ? 32 : 4;
  }
  TRUEVEC_PORTABLE static constexpr int step_terms(Sums of) { return of == Sums::thin ? 32 : 16; }
  /// The blocks that fit a multiprocessor's registers.
  TRUEVEC_PORTABLE static constexpr int resident(Sums of) { return of == Sums::thin ? 4 : 2; }

  Sums sums;
  int wide;
  /// So many warps have the same outputs, and take the steps of terms in turn.
  int share;
  int lines;
  /// The blocks that share a tile (split-K).
  int parts;
  std::int64_t part_terms;
  /// Of the sums of one part.
  std::size_t part_bytes;
  Grid grid;

  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t tiles_along(const MatmulJob& product,
                                                          bool of_wide) const {
    return of_wide ? divide_up(product.factor[wide].lines, 32)
                   : quotient(product.factor[1 - wide].lines + lines - 1, lines);
  }
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t tiles(const MatmulJob& product) const {
    return product.batches * tiles_along(product, true) * tiles_along(product, false);
  }
};

/// The residues of 128 terms of 128 lines, for one modulus.
struct alignas(16) Brick {
  static constexpr int side = 128;
  std::uint8_t bytes[side * side];
};

struct ResiduePlan {
  /// The survey and the packer take so many lines in a block.
  static constexpr int block_lines = 32;
  static constexpr int samples = 128;

  bool on_wgmma;
  int most_moduli;
  /// The bricks of a line that are packed and multiplied at a time.
  int chunk_steps;
  int survey_parts;
  ProductCosts costs;
  /// With more outputs in doubt, a whole direct tile is quicker than each of them alone.
  unsigned most_retries;

  TRUEVEC_PORTABLE static std::int64_t strips(const MatmulJob& product, int side) {
    return divide_up(product.factor[side].lines, Brick::side);
  }
  TRUEVEC_PORTABLE static std::int64_t line_blocks(const MatmulJob& product, int side) {
    return divide_up(product.factor[side].lines, block_lines);
  }
  /// Of the outputs' residues for one modulus, whose rows are padded to whole strips.
  TRUEVEC_PORTABLE static std::int64_t plane_bytes(const MatmulJob& product) {
    return product.batches * product.factor[0].lines * strips(product, 1) * Brick::side;
  }
};

/// A dense product, as panels of outputs that run one after the other in the same scratch memory.
struct MatmulPlan {
  /// The first panel, and the largest.
  MatmulJob panel;
  /// Without it, each output is a reduction of its own.
  std::optional<DirectPlan> direct;
  /// With it, the direct tiles take only what the residues leave in doubt.
  std::optional<ResiduePlan> residues;
};

MatmulPlan plan_matmul(const Gpu& gpu, const MatmulJob& product);

std::string describe(const GemvPlan& plan);
std::string describe(const MatmulPlan& plan);

}  // namespace truevec::detail::cuda
