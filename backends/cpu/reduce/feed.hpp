#pragma once

#include <memory>

#include "backends/cpu/reduce/output_tiles.hpp"
#include "backends/cpu/reduce/tile_state.hpp"

namespace truevec::detail {

/// Brings the terms of a tile to a TileState, as lines or bands. Operands that are not contiguous,
/// or not of the state's type, go through a buffer. One thread uses it.
class Feed {
 public:
  Feed(const OutputTiles& tiling, Simd simd);

  /// Those at `places`, which are some of the tile's.
  void run(const Tile& tile, Slice places, TileState& state);

 private:
  /// Rows `first` to `first + count` of a Stretch belong to the group whose first slot is `slot`.
  struct Part {
    int slot;
    std::int64_t first;
    std::int64_t count;
  };

  /// Rows along the fastest inner axis. Row i is number i from `origin`, or number `listed[i]`.
  /// The first `parts` of `parts_` share them out, in order.
  struct Stretch {
    Offsets origin;
    const std::int64_t* listed;
    std::int64_t rows;
    int parts;
    /// For segments, the place of row 0.
    std::int64_t place = 0;
  };

  /// Columns along the fastest outer axis.
  struct Columns {
    Offsets origin;
    int slot;
    int count;
  };

  void take_segments(const Tile& tile, Slice places);
  void take_keys(const Tile& tile, Slice places);
  void take(const Tile& tile, const Stretch& stretch);
  void add_bands(const Stretch& stretch, const Columns& columns, const Part& part);
  void add_lines(const Stretch& stretch, const Columns& columns);
  void add_gathered_lines(const Stretch& stretch, const Columns& columns);
  [[nodiscard]] bool is_direct(Offsets stride) const;

  /// Operands of each input. Half of them, as doubles, fit in the first cache.
  static constexpr int buffer_size = 4096;
  /// Rows are sorted by key this many at a time, which the second cache holds.
  static constexpr std::int64_t most_sorted = 32768;

  const OutputTiles& tiling_;
  const ReduceJob& job_;
  Simd simd_;
  bool two_;
  /// The strides between rows and between columns.
  Offsets down_;
  Offsets across_;
  TileState* state_ = nullptr;
  Gatherer gather_ = nullptr;
  std::unique_ptr<std::int64_t[]> sorted_;
  Part parts_[tile_size];
  std::int64_t looked_up_[buffer_size / 2];
  alignas(64) std::byte x_buffer_[buffer_size * sizeof(double)];
  alignas(64) std::byte y_buffer_[buffer_size * sizeof(double)];
};

}  // namespace truevec::detail
