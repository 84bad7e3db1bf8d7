#pragma once

// Cuts a job into blocks whose arrays fit in a limit.

#include <cstddef>

#include "core/plan/walk.hpp"

namespace truevec::detail {

/// What blocks are cut from. The axes are the slowest first.
struct Box {
  /// Those that number the outputs, or the lines of a scan.
  AxisList kept;
  AxisList terms;
};

/// What a block costs.
struct Costs {
  /// The bytes of one element of each array, or 0 if it takes no room.
  Offsets size;
  /// If not, the terms' strides in `out` are indices.
  bool out_spans_terms;
};

/// Outputs of up to so many bytes take no room on a device: kernels write them to the host.
inline constexpr std::size_t small_output = 4096;

/// The room that an array of so many bytes takes among others, within a limit.
constexpr std::size_t padded(std::size_t bytes, std::size_t limit) {
  const std::size_t unit = limit < 4096 ? 8 : 256;
  return (bytes + unit - 1) / unit * unit;
}

struct BlockShape {
  Box box;
  std::size_t bytes;
  /// Whether an output has its terms in several blocks. Then a block has few outputs.
  bool splits_terms;
};

/// The largest block that fits, or else a single element. Whole outputs are preferred, unless they
/// would be read in short runs.
BlockShape shape_blocks(const Box& whole, const Costs& costs, std::size_t limit);

/// Calls `work(axes, origin)` for each block, in C order.
void for_each_block(const AxisList& whole, const AxisList& shape, const auto& work) {
  SmallVector<std::int64_t> start(whole.size(), 0);
  for (bool more = true; more;) {
    AxisList block = whole;
    Offsets origin{};
    for (std::size_t i = 0; i < whole.size(); ++i) {
      block[i].extent = std::min(shape[i].extent, whole[i].extent - start[i]);
      origin = origin + whole[i].stride * start[i];
    }
    work(block, origin);
    more = false;
    for (std::size_t i = whole.size(); !more && i-- > 0;) {
      start[i] += shape[i].extent;
      more = start[i] < whole[i].extent;
      if (!more) start[i] = 0;
    }
  }
}

}  // namespace truevec::detail
