#pragma once

// What the kernels of a product by residues share: its scratch memory, and the layout of that.

#include "backends/cuda/matmul/matmul.cuh"
#include "backends/cuda/primitives/block_merge.cuh"

namespace truevec::detail::cuda {

struct ResidueJob {
  ResiduePlan plan;
  DirectPlan direct;
  Doubts doubts;
  /// Both in the order of `MatmulJob::first_line`.
  Line* lines;
  ScaledLine* scaled;
  /// For each part of the survey, a LineStats of each line.
  void* stats;
  /// By modulus, batch, strip of lines and step of terms.
  Brick* bricks[2];
  /// The outputs' residues, by modulus, batch and row.
  std::uint8_t* sums;
  /// The steps of this chunk. One after the first adds to the sums.
  int first_step;
  int steps;

  /// `plane` numbers the moduli and their batches. Past the edge of a factor, any strip will do.
  __device__ Brick* first_brick(const MatmulJob& product, int side, std::int64_t plane,
                                std::int64_t strip) const {
    const std::int64_t strips = ResiduePlan::strips(product, side);
    return bricks[side] + (plane * strips + ::min(strip, strips - 1)) * steps;
  }
};

/// Where 16 bytes of a brick's row lie. This is `wgmma`'s swizzle of 128 bytes, which also spreads
/// the rows of an `ldmatrix` over the banks.
__device__ inline int brick_offset(int row, int sixteen) {
  return row * Brick::side + (sixteen ^ row % 8) * 16;
}

/// The row of a brick of y that holds a column. In the sums, byte 4 i + j of a strip's row is then
/// column i + 32 j, and each thread of an `mma` has 16 bytes in a run.
__device__ inline int row_of_column(int column) {
  const int byte = column % 32 * 4 + column / 32;
  return byte / 64 * 64 + byte % 16 / 2 * 8 + byte % 64 / 16 * 2 + byte % 2;
}

/// The low bytes of four words.
__device__ inline unsigned four_bytes(unsigned a, unsigned b, unsigned c, unsigned d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

/// A block of outputs in one plane of the sums.
struct SumsTile {
  /// Tiles are numbered plane by plane, and within a plane down bands of 8, so that those which run
  /// together share their bricks in the L2 cache.
  __device__ SumsTile(const MatmulJob& product, int side, unsigned number) {
    const auto down = static_cast<unsigned>(divide_up(product.factor[0].lines, side));
    const auto across = static_cast<unsigned>(divide_up(product.factor[1].lines, side));
    plane = number / (down * across);
    const unsigned within = number % (down * across);
    const unsigned band = within / (8 * across) * 8;
    const unsigned height = ::min(down - band, 8U);
    row = (band + within % (8 * across) % height) * side;
    column = within % (8 * across) / height * side;
  }

  __host__ __device__ static unsigned count(const MatmulJob& product, int side, int moduli) {
    return moduli * product.batches * divide_up(product.factor[0].lines, side) *
           divide_up(product.factor[1].lines, side);
  }

  __device__ int modulus(const MatmulJob& product) const {
    return plane / static_cast<unsigned>(product.batches);
  }

  /// Reduces and stores a warp's 16 rows of 64 columns from this place in the tile on. Each thread
  /// has 32 `sums`, as eight `mma`s of 16 by 8 leave them.
  __device__ void store(const MatmulJob& product, const ResidueJob& job, const Modulus& by,
                        int own_row, int own_column, const int* sums) const {
    const std::int64_t rows = product.factor[0].lines;
    const std::int64_t pitch = ResiduePlan::strips(product, 1) * Brick::side;
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const unsigned i = row + own_row + 8 * half + lane / 4;
      const unsigned j = column + own_column + lane % 4 * 16;
      if (i >= rows || j >= pitch) continue;
      auto& target = reinterpret_cast<uint4&>(job.sums[(plane * rows + i) * pitch + j]);
      int own[16];
#pragma unroll
      for (int byte = 0; byte < 16; ++byte) own[byte] = sums[byte / 2 * 4 + 2 * half + byte % 2];
      if (job.first_step > 0) {
        const auto old = bit_cast<Words<uint4, unsigned>>(uint4{target});
#pragma unroll
        for (int byte = 0; byte < 16; ++byte) own[byte] += old.word[byte / 4] >> byte % 4 * 8 & 255;
      }
      const auto word = [&](int first) {
        return four_bytes(by.reduce(own[first]), by.reduce(own[first + 1]),
                          by.reduce(own[first + 2]), by.reduce(own[first + 3]));
      };
      target = {word(0), word(4), word(8), word(12)};
    }
  }

  unsigned plane;
  unsigned row;
  unsigned column;
};

/// Finds the Line of each row and column, and chooses the count of moduli.
void launch_survey(const Launch& launch, const MatmulJob& product, const ResidueJob& job);
/// Scales and rounds the terms of a chunk, and writes their bricks.
void launch_packing(const Launch& launch, const MatmulJob& product, const ResidueJob& job);
/// Each multiplies the bricks into the sums. The first runs only on compute capability 9.0.
void launch_wgmma(const Launch& launch, const MatmulJob& product, const ResidueJob& job);
void launch_mma(const Launch& launch, const MatmulJob& product, const ResidueJob& job);
/// Rebuilds each output, and writes it or marks it as in doubt.
void launch_join(const Launch& launch, const MatmulJob& product, const ResidueJob& job);

}  // namespace truevec::detail::cuda
