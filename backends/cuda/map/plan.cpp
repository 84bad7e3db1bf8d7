#include "backends/cuda/map/plan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/cuda/tuning.hpp"

namespace truevec::detail::cuda {
namespace {

/// Makes second the axis along which an input is fastest, if that is not the first. A tile then
/// reads whole cache lines of it, each of which the L1 cache shares out among the block's warps.
bool face_transposed_input(Walk& walk) {
  for (const auto input : {&Offsets::x, &Offsets::y}) {
    const auto pace = [&](const Axis& axis) { return slowness(axis.stride.*input); };
    Axis* fastest = std::ranges::min_element(walk.axis, walk.axis + walk.rank, {}, pace);
    if (fastest != walk.axis && walk.axis[0].stride.*input != 0) {
      std::rotate(walk.axis + 1, fastest, fastest + 1);
      return true;
    }
  }
  return false;
}

}  // namespace

VectorMapPlan plan_map(const VectorMap& call, bool over_link) {
  const RawView* const views[] = {&call.out, &call.x, &call.y};
  const auto any = [&](auto test) {
    return std::any_of(views, views + 1 + facts(call.op).inputs, test);
  };
  const auto phase = [](const RawView* view) {
    return reinterpret_cast<std::uintptr_t>(view->data) % 16;
  };
  const std::int64_t most_blocks = over_link ? tuning::host_map_blocks : INT_MAX - 1;
  const auto size = static_cast<std::size_t>(call.out.size);

  if (any([](auto view) { return view->stride != 1; })) {
    return {0, false, any([](auto view) {
              return !std::in_range<std::int32_t>(view->size) ||
                     !std::in_range<std::int32_t>(view->stride);
            }),
            most_blocks};
  }
  if (any([&](auto view) { return phase(view) != phase(&call.out); }))
    return {over_link || size > tuning::most_unshifted ? 16 : 0, true, false, most_blocks};
  return {over_link || size * size_of(call.type) > tuning::narrow_map_bytes ? 16 : 8, false, false,
          most_blocks};
}

TiledMapPlan plan_map(const MapJob& job) {
  constexpr int threads = PlaneTiles::threads;
  Walk walk = job.walk;
  const bool transposed = face_transposed_input(walk);
  const std::int64_t extent = walk.axis[0].extent;
  const std::int64_t rows = walk.axis[1].extent;
  // Narrow tiles touch fewer lines of a transposed input in each load; wide ones suit the memory.
  std::int64_t width = transposed && rows >= 16 ? 16 : threads;
  const auto wastes_threads = [&] {
    return divide_up(extent, width) * width > extent + extent / 4;
  };
  while (width / 2 >= extent || (width > 16 && wastes_threads())) width /= 2;
  while (width < std::min<std::int64_t>(extent, threads) && threads / width > rows) width *= 2;

  const std::int64_t across = divide_up(extent, width);
  const std::int64_t down = divide_up(rows, threads / width * PlaneTiles::batch(size_of(job.type)));
  const std::int64_t tiles = across * down * (walk.size / extent / rows);
  const std::int64_t blocks = divide_up(walk.size, threads);
  const bool singly = blocks < tiles * 2;
  return {walk,
          singly,
          {std::countr_zero<std::uint64_t>(width), static_cast<unsigned>(across),
           static_cast<unsigned>(down)},
          {singly ? blocks : tiles, threads}};
}

std::string describe(const VectorMapPlan& plan) {
  if (plan.pack_bytes == 0) return plan.wide ? "strided, 64-bit indices" : "strided";
  return (plan.shifted ? "shifted packs of " : "packs of ") + std::to_string(plan.pack_bytes);
}

std::string describe(const TiledMapPlan& plan) {
  return (plan.singly ? "singly"
                      : "tiles " + std::to_string(1 << plan.tiles.width_bits) + " wide") +
         ", " + describe(plan.grid);
}

}  // namespace truevec::detail::cuda
