#pragma once

// How the fused kernels of layers share out their work.

#include <optional>

#include "backends/cuda/gpu.hpp"
#include "core/layers/attention_job.hpp"
#include "core/layers/conv_job.hpp"
#include "core/layers/recipes.hpp"

namespace truevec::detail::cuda {

/// A thread takes so many elements of a line at a time.
inline constexpr int piece_size = 16;
inline constexpr int most_team_threads = 512;

struct RowPlan {
  /// The threads that share a row.
  int team;
  /// Whether a thread's elements come in runs of four, for wide loads.
  bool quads;
  /// Whether one piece for each thread is the whole row, so that it stays in registers.
  bool kept;
  Grid grid;
};

RowPlan plan_rows(const Gpu& gpu, const RowJob& job);

/// A block has `rows` of the output, 16 for each warp, and meets the other lines 32 at a time.
/// Offsets into its shared memory are in bytes.
struct SweepTiles {
  static constexpr int others = 32;

  int rows;
  /// Of the output, for each block: 64 or 128. Lines are padded to a multiple of it.
  int columns;
  int chunks;
  int padded[2];
  /// The other lines are kept as doubles, and the block's own as floats.
  int other_at[2];
  int own_at[2];
  int facts_at;
  int sizes_at;
  Grid grid;

  /// In elements. They keep the fragments of neighbouring lines in different banks.
  [[nodiscard]] TRUEVEC_PORTABLE int other_pitch(int which) const { return padded[which] + 2; }
  [[nodiscard]] TRUEVEC_PORTABLE int own_pitch(int which) const { return padded[which] + 16; }
};

struct SweepPlan {
  /// Without them, every row has a block. With them, only the rows that they leave in doubt.
  std::optional<SweepTiles> tiles;
  Grid rows;
};

SweepPlan plan_sweep(const Gpu& gpu, const AttentionJob& job);

/// Numbers some axes of a ConvJob, the fastest in `out` first.
struct ConvAxes {
  struct Spot {
    Offsets at;
    std::int64_t bias;
    int q[ConvJob::spatial];
  };

  int rank;
  std::int64_t size;
  std::int64_t extent[6];
  Spot step[6];

  [[nodiscard]] TRUEVEC_PORTABLE Spot at(std::int64_t index) const {
    Spot spot{};
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < rank; ++i) {
      const std::int64_t above = i + 1 < rank ? quotient(index, extent[i]) : 0;
      const auto place = static_cast<int>(index - above * extent[i]);
      spot.at = spot.at + step[i].at * place;
      spot.bias += step[i].bias * place;
      for (int axis = 0; axis < ConvJob::spatial; ++axis) spot.q[axis] += step[i].q[axis] * place;
      index = above;
    }
    return spot;
  }
};

/// A thread has one element along the matrices' lines, in each of `lines` lines.
struct UnfoldPlan {
  static constexpr int lines = 32;

  ConvAxes along;
  ConvAxes across;
  Grid grid;
};

/// None if the coordinates are too large.
std::optional<UnfoldPlan> plan_unfold(const UnfoldJob& job);

/// A team of threads sums each output from x in place.
struct DepthwisePlan {
  /// A block works out where so many taps lie at a time.
  static constexpr int table = 512;
  static constexpr int most_images = 4;

  /// That each team takes: 1, or the most.
  int images;
  /// One for each team.
  ConvAxes outputs;
  /// Of one channel.
  ConvAxes taps;
  int team;
  /// So many neighbours in a team share the taps of a channel.
  int abreast;
  Grid grid;
};

/// None if a group has enough filters to repay unfolding x, or for doubles.
std::optional<DepthwisePlan> plan_depthwise(const Gpu& gpu, const ConvJob& job);

std::string describe(const RowPlan& plan);
std::string describe(const SweepPlan& plan);

}  // namespace truevec::detail::cuda
