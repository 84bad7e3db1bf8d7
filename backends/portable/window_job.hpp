#pragma once

// What the kernels for windows are told. They are written once, as work items that never wait for
// each other, and every exact backend runs them.

#include <concepts>
#include <cstddef>

#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// How a backend runs the work items of one call. `each(label, count, kernel)` queues `kernel(i)`
/// for every i below `count`. Scratch lives until the call's kernels have run.
template <class Runner>
concept ItemRunner = requires(Runner runner, std::size_t bytes) {
  /// The items that are worth a workplace each.
  { Runner::most_at_once } -> std::convertible_to<std::int64_t>;
  { runner.scratch(bytes) } -> std::same_as<void*>;
  /// Where kernels report a bad index. Null if core has checked them all.
  { runner.fault() } -> std::same_as<int*>;
};

template <class T>
T* take(ItemRunner auto& runner, std::int64_t count) {
  return count > 0 ? static_cast<T*>(runner.scratch(count * sizeof(T))) : nullptr;
}

/// What one kernel tells the later ones. Each starts as 0.
struct WindowFlags {
  /// An index is bad, and nothing more is done.
  int refused;
  /// A quicker try has left some window to the first pass.
  int any_left;
  int any_doubt;
  /// A window in doubt is long enough to use the exact sums of tiles.
  int long_doubt;
};

/// A lane is an element of the job's outer walk, and is the faster in every numbering.
struct WindowJob {
  /// The windows of a lane whose doubts share a word.
  static constexpr int mask_bits = 16;
  /// An exact sum is kept for every 2^10 rows, which is at most 5.4 bytes a row.
  static constexpr int exact_tile_bits = 10;

  ReduceJob job;
  /// No window has more rows.
  std::int64_t longest;
  WindowFlags* flags;
  /// Null if the first pass leaves none.
  std::uint16_t* doubts = nullptr;
  /// Whether a quicker try has set them, so that the first pass takes only words that are not 0.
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

  /// Tells the second pass that a window of so many rows is in doubt.
  TRUEVEC_PORTABLE void note_doubt(std::int64_t rows) const {
    raise_flag(&flags->any_doubt);
    if (rows >> exact_tile_bits != 0) raise_flag(&flags->long_doubt);
  }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t placed(std::int64_t i) const {
    return order != nullptr ? order[i] : i;
  }
};

struct ClearFlags {
  int* flags;
  TRUEVEC_PORTABLE void operator()(std::int64_t i) const { flags[i] = 0; }
};

/// A struct of `int`s, as zeros.
template <class Flags>
Flags* take_flags(ItemRunner auto& runner) {
  int* flags = take<int>(runner, sizeof(Flags) / sizeof(int));
  runner.each("truevec::clear_flags", sizeof(Flags) / sizeof(int), ClearFlags{flags});
  return reinterpret_cast<Flags*>(flags);
}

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
