#pragma once

// Which windows the rolling kernel takes, and how it cuts them.

#include <cmath>
#include <optional>

#include "core/plan/jobs.hpp"

namespace truevec::detail::cuda {

struct RollingPlan {
  static constexpr int threads = 128;
  /// The windows of a thread. An odd number keeps neighbours in different banks of shared memory.
  static constexpr int run = 15;
  /// The windows of a block, and the rows of a tile.
  static constexpr int tile = threads * run;
  /// Up to here, a thread merges fewer sums of tiles than it has windows.
  static constexpr int most_tiles = 8 * threads;

  std::int64_t blocks;
  /// The first window of block b is `rest` rows, and then tiles b to b + `tiles_in_window`.
  int rest;
  int tiles_in_window;
  /// Of the whole array, where the first starts at row `rest`.
  std::int64_t tiles;
};

/// It takes `sum`, `mean`, `var` and `stddev` over windows of one length, from a contiguous vector
/// of `float` or `double` to another. The correction is a whole number up to 2^21, as n is, so that
/// n (n - correction) is exact.
inline std::optional<RollingPlan> plan_rolling(const ReduceJob& job) {
  const Epilogue& epilogue = job.epilogue;
  const bool suits = job.window_length > 0 && job.groups > 0 && job.outer.size == 1 &&
                     job.inner.axis[0].stride.x == 1 && job.group_stride == 1 &&
                     (epilogue.fold == Fold::values || epilogue.fold == Fold::moments) &&
                     (job.type == Type::f32 || job.type == Type::f64) &&
                     epilogue.type == job.type && epilogue.form == Form::rounded &&
                     std::fabs(epilogue.correction) <= 0x1p21 &&
                     epilogue.correction == std::round(epilogue.correction);
  const std::int64_t whole = job.window_length / RollingPlan::tile;
  if (!suits || whole > RollingPlan::most_tiles) return std::nullopt;
  const std::int64_t blocks = divide_up(job.groups, RollingPlan::tile);
  return RollingPlan{blocks, static_cast<int>(job.window_length % RollingPlan::tile),
                     static_cast<int>(whole), whole > 0 ? blocks + whole - 1 : 0};
}

}  // namespace truevec::detail::cuda
