#pragma once

// What the kernels for windows are told.

#include "backends/portable/items.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// What one kernel tells the later ones. Each starts as 0.
struct WindowFlags {
  /// An index is bad, and nothing more is done.
  int refused;
  /// A quicker try has left some window to the first pass.
  int any_left;
  int any_doubt;
  /// It stays 0, and is where windows begin that all begin there.
  int zero;
};

/// Which exact sums of tiles the second pass needs. They are numbered as in a binary heap, whose
/// leaves are the tiles, and a flag stands for everything below its node too.
struct WantedTiles {
  /// A tile has 2^10 rows, so that its sums and their tree take at most 6.2 bytes a row.
  static constexpr int tile_bits = 10;

  int* flags;
  /// A power of two, above the number of tiles.
  std::int64_t first_leaf;

  /// Flags one node, or two neighbours with different parents. So every node within these rows
  /// lies below a flag.
  TRUEVEC_PORTABLE void add(std::int64_t begin, std::int64_t end) const {
    if ((end - begin) >> tile_bits == 0) return;
    std::int64_t first = first_leaf + (begin >> tile_bits);
    std::int64_t last = first_leaf + ((end - 1) >> tile_bits);
    for (; last - first > first % 2; last /= 2) first /= 2;
    raise_flag(flags + first);
    raise_flag(flags + last);
  }

  /// For node `number` of those with 2^`bits` rows.
  [[nodiscard]] TRUEVEC_PORTABLE bool has(std::int64_t number, int bits) const {
    int any = 0;
    for (std::int64_t node = (first_leaf >> (bits - tile_bits)) + number; node > 0; node /= 2)
      any |= flags[node];
    return any != 0;
  }
};

/// A lane is an element of the job's outer walk, and is the faster in every numbering.
struct WindowJob {
  /// The windows of a lane whose doubts share a word.
  static constexpr int mask_bits = 16;

  ReduceJob job;
  /// No window has more rows.
  std::int64_t longest;
  WindowFlags* flags;
  /// Null if the first pass leaves none.
  std::uint16_t* doubts = nullptr;
  WantedTiles wanted{};
  /// Whether a quicker try has set the doubts, so that the first pass takes only words that are not
  /// 0.
  bool was_tried = false;

  /// For a scan by groups, where an empty window is a row of no group.
  bool is_scan = false;
  /// If not null, number i stands for row `order[i]`, of the input and of the output.
  const std::int64_t* order = nullptr;
  /// If not null, a window starts from the carry of its group in `owners`, or of the only one.
  const Carry* carry = nullptr;
  const std::int64_t* owners = nullptr;

  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t lanes() const { return job.outer.size; }
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t masks() const {
    return divide_up(job.groups, mask_bits);
  }

  /// Its `out` is the index that `argmin` and `argmax` report.
  [[nodiscard]] TRUEVEC_PORTABLE Offsets term(Offsets lane, std::int64_t row) const {
    return Offsets{lane.x, lane.y, 0} + job.inner.axis[0].stride * placed(row);
  }
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t output(Offsets lane, std::int64_t window) const {
    return lane.out + placed(window) * job.group_stride;
  }
  [[nodiscard]] TRUEVEC_PORTABLE const Carry& carry_of(Offsets lane, std::int64_t window) const {
    return carry[(owners != nullptr ? owners[window] * lanes() : 0) + lane.y];
  }

  /// Tells the second pass that the window of these rows is in doubt.
  TRUEVEC_PORTABLE void note_doubt(std::int64_t begin, std::int64_t end) const {
    raise_flag(&flags->any_doubt);
    wanted.add(begin, end);
  }
  [[nodiscard]] TRUEVEC_PORTABLE bool has_doubts() const { return flags->any_doubt != 0; }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t placed(std::int64_t i) const {
    return order != nullptr ? order[i] : i;
  }
};

struct CheckRows {
  ReduceJob job;
  WindowFlags* flags;
  int* fault;

  TRUEVEC_PORTABLE void operator()(std::int64_t i) const {
    if (!job.refuses_index(i)) return;
    raise_flag(&flags->refused);
    raise_flag(fault);
  }
};

/// Queues the check of a job's indices, and returns the flags for the kernels that follow.
WindowFlags* queue_checks(ItemRunner auto& runner, const ReduceJob& job) {
  auto* flags = take_flags<WindowFlags>(runner);
  if (int* fault = job.index_count() > 0 ? runner.fault() : nullptr)
    runner.each("truevec::check_indices", job.index_count(), CheckRows{job, flags, fault});
  return flags;
}

}  // namespace truevec::detail
