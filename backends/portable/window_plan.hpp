#pragma once

// The shape of the trees of tile_tree.hpp.

#include <algorithm>
#include <cstdint>

namespace truevec::detail {

/// The nodes that are worth making, which are whole and no longer than the longest window.
struct TreePlan {
  static constexpr int fan_bits = 3;

  /// A leaf has 2^`tile_bits` rows.
  int tile_bits;
  std::int64_t leaves;
  int levels = 0;
  /// Of a lane, level after level.
  std::int64_t nodes = 0;

  TreePlan(std::int64_t rows, std::int64_t longest, int leaf_bits)
      : tile_bits(leaf_bits), leaves(rows >> leaf_bits) {
    for (std::int64_t fit = longest >> tile_bits; fit > 0; fit >>= fan_bits)
      nodes += leaves >> fan_bits * levels++;
  }
};

/// For a first pass whose items take `run` windows. While those share no more than two tiles of
/// rows, or two rows each, the tree would save nothing.
inline TreePlan plan_first_tree(std::int64_t rows, std::int64_t longest, int run) {
  const int tile_bits = run > 32 ? 7 : 5;
  return {rows, longest > std::int64_t{2} * std::max(run, 1 << tile_bits) ? longest : 0, tile_bits};
}

}  // namespace truevec::detail
