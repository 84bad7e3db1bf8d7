#pragma once

#include "backends/cuda/matmul/plan.hpp"
#include "backends/cuda/reduce/worklist.cuh"

namespace truevec::detail::cuda {

/// Writes the outputs that its bounds can settle, and files the others in `left`.
void launch_gemv(const Launch& launch, Arena& arena, const GemvPlan& thin, const Worklist& left);
/// That, and then the passes of a reduction's long groups for what it leaves.
void launch_thin_product(const Launch& launch, const GemvPlan& product);

/// The outputs that residues leave to the direct tiles.
struct Doubts {
  /// The count that was chosen. With 0, every output is left.
  int* moduli;
  /// A bit for each output, in rows of whole words.
  unsigned* marks;
  /// For each tile how many it has, and the list of the tiles that have any.
  unsigned* counts;
  unsigned* listed;
  unsigned* tiles;
  unsigned most_retries;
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

void launch_direct(const Launch& launch, const MatmulJob& product, const DirectJob& job);

}  // namespace truevec::detail::cuda
