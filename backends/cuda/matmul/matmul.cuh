#pragma once

#include "backends/cuda/matmul/plan.hpp"
#include "backends/cuda/reduce/worklist.cuh"

namespace truevec::detail::cuda {

/// With more, one block would take longer than wide sums, which share a long output among all.
inline constexpr std::int64_t most_retried_terms = 1 << 15;

/// The outputs that residues leave to the direct tiles.
struct Doubts {
  /// The count that was chosen. With 0, every output is left.
  int* moduli;
  /// A bit for each output, in rows of whole words.
  unsigned* marks;
  /// For each tile how many it has, and the list of the tiles that have any. `listed` is its
  /// length, and then whether any tile has more than `most_retries`.
  unsigned* counts;
  unsigned* listed;
  unsigned* tiles;
  unsigned most_retries;

  /// Of 32 columns of a row.
  __device__ unsigned& word(const MatmulJob& product, unsigned batch, unsigned row,
                            unsigned column) const {
    return marks[(batch * product.factor[0].lines + row) * ResiduePlan::strips(product, 1) * 4 +
                 column / 32];
  }
};

struct DirectJob {
  DirectPlan plan;
  /// All null without residues.
  Doubts doubts;
  /// The sums of each part of each tile, and how many parts have arrived.
  void* parts;
  unsigned* arrived;
  /// For wide sums.
  Worklist left;
};

/// After residues, the first takes the tiles with many doubts, and the second those with few.
void launch_direct(const Launch& launch, const MatmulJob& product, const DirectJob& job);
void launch_retries(const Launch& launch, const MatmulJob& product, const DirectJob& job);

}  // namespace truevec::detail::cuda
