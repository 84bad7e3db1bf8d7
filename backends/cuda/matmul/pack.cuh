#pragma once

// The factors of a product as its tiles read them: widened to `double`, cut into pieces, padded
// with zeros, and in the order of `mma`'s registers. Each piece is a plane. The tiles' loop then
// needs no other arithmetic, which would compete with theirs.

#include "backends/cuda/runtime/pdl.cuh"
#include "core/exact/matmul_bounds.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail::cuda {

/// 16 terms of 32 lines. Lane 4 g + t of a warp reads it in pairs, 32 pairs at a time.
struct alignas(16) Brick {
  static constexpr int lines = 32;
  static constexpr int terms = 16;

  /// Of x, a pair is lines g and g + 8 of 16, at one of the terms t, t + 4 and so on. Of y, it is
  /// line g of 8, at two of those.
  __device__ static int index(int side, int line, int term) {
    const int lane = line % 8 * 4 + term % 4;
    return side == 0 ? line / 16 * 256 + term / 4 * 64 + 2 * lane + line / 8 % 2
                     : line / 8 * 128 + term / 8 * 64 + 2 * lane + term / 4 % 2;
  }

  double element[lines * terms];
};

/// x has its slices and what they leave. y has its slices, and what each number of them leaves.
struct PackedOperands {
  __host__ __device__ static int count(int levels, int side) {
    return side == 0 ? levels : 2 * levels - 1;
  }

  /// The first brick of a piece of the lines from `strip * Brick::lines` on. Those of later terms
  /// follow it.
  __device__ Brick* of(int side, std::int64_t batch, std::int64_t strip, Piece piece) const {
    const int plane = piece.is_slice ? piece.cuts - 1 : levels - 1 + side * piece.cuts;
    return bricks[side] + ((batch * strips[side] + strip) * count(levels, side) + plane) * steps;
  }

  __device__ Slicing slicing(const MatmulJob& product) const {
    return {levels, product.terms, chunk_steps * Brick::terms, product.probe.bound_scale, parts};
  }

  Brick* bricks[2];
  /// In each batch.
  std::int64_t strips[2];
  int steps;
  int levels;
  /// After this many steps a tile's sums go from registers to shared memory. That keeps the error
  /// bound, and so the doubt, from growing with the length of the lines.
  int chunk_steps;
  /// The blocks that share a tile, and where they add up their sums, which cutting clears.
  int parts;
  double* joint;
  std::int64_t joint_size;
  /// In the order of `MatmulJob::first_line`.
  LineFacts* facts;
  /// Whether any tile wants a second round, with more levels.
  unsigned* again;
};

/// Finds the facts of every line, and clears `again`.
void launch_survey(const Launch& launch, const MatmulJob& product, const PackedOperands& packed);

/// For a second round it ends at once if no tile wants one.
void launch_packing(const Launch& launch, const MatmulJob& product, const PackedOperands& packed,
                    bool second);

}  // namespace truevec::detail::cuda
