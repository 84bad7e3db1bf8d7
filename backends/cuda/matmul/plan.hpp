#pragma once

// Which kernels a product gets, and the panels that it is cut into to bound their scratch memory.

#include <optional>

#include "backends/cuda/gpu.hpp"
#include "core/exact/moduli_choice.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail::cuda {

/// Tiles that read the factors in place. Each has 32 lines of the `wide` factor, and `lines` of the
/// other.
struct DirectPlan {
  static constexpr int warps = 4;
  static constexpr int threads = 32 * warps;
  /// Of shared memory, to mark the outputs that are not yet written.
  static constexpr std::size_t marks_bytes = 640;

  /// Intervals on the FP64 tensor cores, for 8 or 32 lines a warp, or plain arithmetic for 4.
  enum class Sums { thin, square, plain };

  TRUEVEC_PORTABLE static constexpr int warp_lines(Sums of) {
    return of == Sums::thin ? 8 : of == Sums::square ? 32 : 4;
  }
  /// A warp's operands for 16 terms, and how many such it has on their way where copies do not
  /// wait.
  TRUEVEC_PORTABLE static constexpr int stage_bytes(Sums of, int element_bytes) {
    return (of == Sums::square ? 64 : 40) * 16 * element_bytes;
  }
  TRUEVEC_PORTABLE static constexpr int stages(Sums of, int element_bytes) {
    return of == Sums::plain ? 3 : (of == Sums::thin ? 16 : 8) / element_bytes;
  }
  /// The blocks that fit a multiprocessor.
  TRUEVEC_PORTABLE static constexpr int resident(Sums of) { return of == Sums::thin ? 3 : 2; }

  Sums sums;
  /// Whether they begin with quick sums.
  bool quick;
  int wide;
  /// So many warps have the same outputs, each for its own terms.
  int share;
  int lines;
  /// The blocks that share a tile (split-K).
  int parts;
  int warp_terms;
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
  /// That each warp of the join takes: at most 8.
  int join_rows;
  ProductCosts costs;
  /// With more outputs in doubt, a whole direct tile is quicker than each of them alone.
  unsigned most_retries;

  TRUEVEC_PORTABLE static std::int64_t strips(const MatmulJob& product, int side) {
    return divide_up(product.factor[side].lines, Brick::side);
  }
  TRUEVEC_PORTABLE static std::int64_t line_blocks(const MatmulJob& product, int side) {
    return strips(product, side) * (Brick::side / block_lines);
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

std::string describe(const MatmulPlan& plan);

}  // namespace truevec::detail::cuda
