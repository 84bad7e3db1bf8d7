#pragma once

#include "backends/cuda/matmul/plan.hpp"
#include "backends/cuda/primitives/cursor.cuh"

namespace truevec::detail::cuda {

/// How a block reads 32 lines of a factor, a brick's terms at a time. Eight threads share a line,
/// and each takes every eighth term, so that a warp reads whole sectors in either layout.
struct LineReader {
  static constexpr int sharers = 8;
  static constexpr int threads = ResiduePlan::block_lines * sharers;
  static constexpr int terms = Brick::side / sharers;

  /// Blocks are numbered batch by batch: those of x, and then those of y. Where lines are
  /// neighbours in memory, a warp takes `abreast` of them.
  __device__ LineReader(const MatmulJob& product, unsigned block, unsigned abreast) {
    const auto down = static_cast<unsigned>(ResiduePlan::line_blocks(product, 0));
    const unsigned each = down + static_cast<unsigned>(ResiduePlan::line_blocks(product, 1));
    batch = block / each;
    side = block % each < down ? 0 : 1;
    const bool along = product.factor[side].runs_along();
    slot = along ? threadIdx.x / sharers
                 : threadIdx.x % abreast + threadIdx.x / (abreast * sharers) * abreast;
    member = along ? threadIdx.x % sharers : threadIdx.x / abreast % sharers;
    line = (block % each - side * down) * ResiduePlan::block_lines + slot;
    exists = line < product.factor[side].lines;
  }

  __host__ __device__ static unsigned blocks(const MatmulJob& product) {
    return product.batches *
           (ResiduePlan::line_blocks(product, 0) + ResiduePlan::line_blocks(product, 1));
  }

  __device__ std::int64_t number(const MatmulJob& product) const {
    return product.first_line(batch, side) + line;
  }

  __device__ int term(int step, int i) const { return step * Brick::side + member + i * sharers; }

  /// Zeros stand for what lies past an edge.
  template <class T>
  __device__ void read(const MatmulJob& product, int step, Compute<T> (&values)[terms]) const {
    const std::int64_t stride = product.factor[side].term_stride;
    Cursor<const T> cursor(product.line<T>(batch, side, line) + term(step, 0) * stride,
                           sharers * stride);
    const int left = exists ? static_cast<int>(product.terms) - term(step, 0) : 0;
    T x[terms]{};
#pragma unroll
    for (int i = 0; i < terms; ++i) cursor.take(x[i], i * sharers < left);
#pragma unroll
    for (int i = 0; i < terms; ++i) values[i] = widen(x[i]);
  }

  unsigned batch;
  int side;
  /// Among the block's lines, and among the line's threads.
  int slot;
  int member;
  int line;
  bool exists;
};

}  // namespace truevec::detail::cuda
