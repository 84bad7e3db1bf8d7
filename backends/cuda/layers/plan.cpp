#include "backends/cuda/layers/plan.hpp"

#include <algorithm>
#include <bit>

namespace truevec::detail::cuda {
namespace {

constexpr int least_block = 128;

int power_above(std::int64_t count, int most) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(std::clamp<std::int64_t>(count, 1, most)));
}

Grid grid_of_teams(std::int64_t teams, int team) {
  const int threads = std::max(team, least_block);
  return {divide_up(teams, threads / team), threads};
}

SweepTiles lay_out_tiles(const AttentionJob& job, int warps) {
  SweepTiles tiles{};
  tiles.rows = 16 * warps;
  tiles.columns = std::max(job.of_key[0].length, job.of_key[1].length) <= 64 ? 64 : 128;
  tiles.chunks = static_cast<int>(divide_up(job.out.length, tiles.columns));
  int bytes = 0;
  const auto take = [&](int count, std::size_t size) {
    return std::exchange(bytes, bytes + count * static_cast<int>(size));
  };
  for (const int i : {0, 1}) {
    tiles.padded[i] =
        static_cast<int>(divide_up(job.of_key[i].length, tiles.columns)) * tiles.columns;
    tiles.other_at[i] = take(SweepTiles::others * tiles.other_pitch(i), sizeof(double));
    if (i == 0 || needs_slopes(job.sweep))
      tiles.own_at[i] = take(tiles.rows * tiles.own_pitch(i), sizeof(float));
  }
  tiles.facts_at = take(std::max(tiles.rows, SweepTiles::others), sizeof(QueryFacts));
  tiles.sizes_at = take(2 * (tiles.rows + SweepTiles::others), sizeof(float));
  tiles.grid = {job.all_heads() * divide_up(job.rows(), tiles.rows) * tiles.chunks, 32 * warps,
                static_cast<std::size_t>(bytes)};
  return tiles;
}

std::optional<SweepTiles> plan_tiles(const Gpu& gpu, const AttentionJob& job) {
  if (std::max(job.of_key[0].length, job.of_key[1].length) > 1024) return std::nullopt;
  const auto fits = [&](const SweepTiles& tiles, std::size_t blocks) {
    return blocks * (tiles.grid.shared_bytes + 2048) <= static_cast<std::size_t>(gpu.shared_bytes);
  };
  // Two blocks load and multiply in turn. Else one should have the warps to hide its waits.
  if (const SweepTiles tiles = lay_out_tiles(job, 4); fits(tiles, 2)) return tiles;
  for (int warps = 8; warps > 0; --warps) {
    if (const SweepTiles tiles = lay_out_tiles(job, warps); fits(tiles, 1)) return tiles;
  }
  return std::nullopt;
}

using Spot = ConvAxes::Spot;

struct ConvAxis {
  std::int64_t extent;
  Spot step;
};

/// The last axis first.
void add_side(SmallVector<ConvAxis>& axes, const ConvJob::Side& side) {
  for (int i = ConvJob::spatial; i >= 0; --i) {
    ConvAxis axis{side.axis[i].extent, {side.axis[i].stride, 0, {}}};
    if (i > 0) axis.step.q[i - 1] = static_cast<int>(side.reach[i - 1]);
    axes.push_back(axis);
  }
}

ConvAxes numbered(SmallVector<ConvAxis> axes) {
  axes.sort_by([](const ConvAxis& axis) { return slowness(axis.step.at.out); });
  ConvAxes result{0, 1, {}, {}};
  for (const ConvAxis& axis : axes) {
    if (axis.extent == 1) continue;
    result.size *= axis.extent;
    result.extent[result.rank] = axis.extent;
    result.step[result.rank++] = axis.step;
  }
  return result;
}

bool has_small_coordinates(const ConvJob& job) {
  constexpr std::int64_t most = 1 << 29;
  bool small = std::max({job.groups.extent, job.places.axis[0].extent, job.taps.size()}) < most;
  for (int i = 0; i < ConvJob::spatial; ++i)
    small = small && std::max({std::abs(job.start[i]), job.inside[i], job.span(i)}) < most;
  return small;
}

}  // namespace

RowPlan plan_rows(const Gpu& gpu, const RowJob& job) {
  RowPlan plan{};
  plan.team = power_above(divide_up(job.length, piece_size), most_team_threads);
  // Where rows are neighbours in memory, threads are too, if there are enough to fill the GPU.
  if (slowness(job.rows.axis[0].stride.x) < slowness(job.x.stride)) {
    const std::int64_t filling = std::int64_t{256} * gpu.multiprocessors / job.rows.size;
    plan.team = power_above(filling, plan.team);
  }
  plan.quads = job.x.stride == 1 && job.length % 4 == 0;
  plan.kept = job.length <= std::int64_t{plan.team} * piece_size;
  plan.grid = grid_of_teams(job.rows.size, plan.team);
  return plan;
}

SweepPlan plan_sweep(const Gpu& gpu, const AttentionJob& job) {
  const std::int64_t rows = job.all_heads() * job.rows();
  const std::int64_t resident = 2 * std::int64_t{gpu.multiprocessors};
  // A block keeps two floats for each of the other lines.
  const std::int64_t with_room = job.probe.scratch_bytes / 4 / (8 * std::int64_t{job.others()});
  SweepPlan plan{
      plan_tiles(gpu, job),
      {std::clamp<std::int64_t>(with_room, 1, std::min(rows, resident)), most_team_threads}};
  if (!plan.tiles) return plan;
  // A tile takes about as long as eight rows alone.
  const bool pays = divide_up(rows, resident) > 8 * divide_up(plan.tiles->grid.blocks, resident);
  using Tiles = Probe::Tiles;
  if (job.probe.tiles == Tiles::where_they_pay ? !pays : job.probe.tiles == Tiles::small)
    plan.tiles.reset();
  return plan;
}

std::optional<UnfoldPlan> plan_unfold(const UnfoldJob& job) {
  if (!has_small_coordinates(job)) return std::nullopt;
  const auto is_contiguous = [](const Axis& axis) {
    return axis.extent > 1 && axis.stride.out == 1;
  };
  const bool along_taps = std::ranges::any_of(job.taps.axis, is_contiguous);
  SmallVector<ConvAxis> along;
  SmallVector<ConvAxis> across;
  add_side(along, along_taps ? job.taps : job.places);
  add_side(across, along_taps ? job.places : job.taps);
  across.push_back({job.groups.extent, {job.groups.stride, 0, {}}});
  UnfoldPlan plan{numbered(along), numbered(across), {}};
  plan.grid.threads = std::max(power_above(plan.along.size, 256), UnfoldPlan::lines);
  plan.grid.blocks = divide_up(plan.along.size, plan.grid.threads) *
                     divide_up(plan.across.size, UnfoldPlan::lines);
  return plan;
}

std::optional<DepthwisePlan> plan_depthwise(const Gpu& gpu, const ConvJob& job) {
  if (job.filters.extent > 3 || job.taps.size() == 0 || job.type == Type::f64 ||
      job.out_type == Type::f64 || !has_small_coordinates(job)) {
    return std::nullopt;
  }
  SmallVector<ConvAxis> axes;
  axes.push_back(
      {job.groups.extent, {job.groups.stride, job.bias_stride * job.filters.extent, {}}});
  axes.push_back({job.filters.extent, {job.filters.stride, job.bias_stride, {}}});
  const int images =
      job.places.axis[0].extent % DepthwisePlan::most_images == 0 ? DepthwisePlan::most_images : 1;
  ConvJob::Side places = job.places;
  places.axis[0] = {places.axis[0].extent / images, places.axis[0].stride * images};
  add_side(axes, places);
  SmallVector<ConvAxis> taps;
  add_side(taps, job.taps);
  taps.pop_back();
  std::int64_t reach = 0;
  for (const ConvAxis& axis : taps)
    reach += (axis.extent - 1) * std::max(std::abs(axis.step.at.x), std::abs(axis.step.at.y));
  if (reach > INT32_MAX) return std::nullopt;
  DepthwisePlan plan{images, numbered(axes), numbered(taps), 1, 1, {}};

  // Enough threads to fill the GPU twice, but none with only a few taps.
  const std::int64_t filling = std::int64_t{4096} * gpu.multiprocessors / plan.outputs.size;
  plan.team = power_above(std::min(filling, job.taps.size() / 32), most_team_threads);
  // Lanes would stand idle on a short table.
  plan.abreast = power_above(plan.taps.size / (job.taps.axis[0].extent > 1 ? 8 : 1), plan.team);
  plan.grid = grid_of_teams(plan.outputs.size, plan.team);
  if (plan.grid.blocks > INT32_MAX) return std::nullopt;
  return plan;
}

std::string describe(const RowPlan& plan) {
  return (plan.kept ? "kept rows for teams of " : "streamed rows for teams of ") +
         std::to_string(plan.team) + ", " + describe(plan.grid);
}

std::string describe(const SweepPlan& plan) {
  if (!plan.tiles) return "single rows, " + describe(plan.rows);
  return "tiles of " + std::to_string(plan.tiles->rows) + " x " +
         std::to_string(plan.tiles->columns) + ", " + describe(plan.tiles->grid);
}

}  // namespace truevec::detail::cuda
