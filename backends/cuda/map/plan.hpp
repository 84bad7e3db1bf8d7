#pragma once

// Which kernel an elementwise job gets.

#include "backends/cuda/gpu.hpp"
#include "core/plan/vectors.hpp"

namespace truevec::detail::cuda {

struct VectorMapPlan {
  /// Of the packs that a thread takes, or 0 for one element at any stride.
  int pack_bytes;
  /// Whether some input is aligned unlike the output.
  bool shifted;
  /// Whether a size or a stride needs 64 bits.
  bool wide;
  std::int64_t most_blocks;
};

VectorMapPlan plan_map(const VectorMap& call, bool over_link);

/// A plane is the two fastest axes. A block takes 2^`width_bits` elements along the first, from
/// each of several rows of one plane.
struct PlaneTiles {
  static constexpr int threads = 256;
  /// The rows that a thread takes.
  static constexpr int batch(std::size_t element_size) { return element_size > 4 ? 4 : 8; }

  int width_bits;
  unsigned across;
  unsigned down;
};

struct TiledMapPlan {
  /// In the order that the kernel wants.
  Walk walk;
  /// Whether each thread takes one element, because tiles would be mostly empty.
  bool singly;
  PlaneTiles tiles;
  Grid grid;
};

/// For a job of several axes.
TiledMapPlan plan_map(const MapJob& job);

std::string describe(const VectorMapPlan& plan);
std::string describe(const TiledMapPlan& plan);

}  // namespace truevec::detail::cuda
