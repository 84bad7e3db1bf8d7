#include "core/transfer/blocks.hpp"

#include <algorithm>
#include <cstdint>

namespace truevec::detail {
namespace {

/// Runs of host memory are read at full speed from about this many bytes.
constexpr std::int64_t short_run = 1024;
/// Where partial results must be merged anyway, longer runs cost little more.
constexpr std::int64_t long_run = 16384;

constexpr std::int64_t Offsets::*arrays[] = {&Offsets::x, &Offsets::y, &Offsets::out};

class Cutter {
 public:
  Cutter(const Box& whole, const Costs& costs, std::size_t limit)
      : box(whole), whole_(whole), costs_(costs), limit_(limit) {}

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto array : arrays) {
      __uint128_t size = costs_.size.*array;
      for (const AxisList* axes : {&box.kept, &box.terms}) {
        for (const Axis& axis : *axes) size *= moves(*axes, axis, array) ? axis.extent : 1;
      }
      if (array == &Offsets::out && size <= small_output) continue;
      total += padded(static_cast<std::size_t>(std::min<__uint128_t>(size, SIZE_MAX / 4)), limit_);
    }
    return total;
  }

  [[nodiscard]] bool fits() const { return bytes() <= limit_; }

  /// Shortens one axis after another, as little as it can, but not below what keeps a run.
  bool cut(AxisList& axes, std::int64_t run) {
    for (Axis& axis : axes) {
      if (fits()) return true;
      if (std::ranges::none_of(arrays, [&](auto array) { return moves(axes, axis, array); }))
        continue;
      std::int64_t good = least_extent(axis, run);
      for (std::int64_t bad = axis.extent; bad - good > 1;) {
        axis.extent = good + (bad - good) / 2;
        (fits() ? good : bad) = axis.extent;
      }
      axis.extent = good;
    }
    return fits();
  }

  /// The extent at which the axis, with all faster ones, has `run` bytes.
  [[nodiscard]] std::int64_t least_extent(const Axis& axis, std::int64_t run) const {
    const auto pace = [](const Axis& one) {
      return slowness(one.stride.x != 0 ? one.stride.x : one.stride.y);
    };
    std::int64_t faster = std::max(costs_.size.x, std::int64_t{4});
    for (const AxisList* axes : {&whole_.kept, &whole_.terms}) {
      for (const Axis& other : *axes)
        faster *= faster < run && pace(other) < pace(axis) ? std::min(other.extent, run) : 1;
    }
    return std::min(axis.extent,
                    std::max<std::int64_t>(run / std::max<std::int64_t>(faster, 1), 1));
  }

  Box box;

 private:
  [[nodiscard]] bool moves(const AxisList& axes, const Axis& axis,
                           std::int64_t Offsets::*array) const {
    return costs_.size.*array != 0 && axis.stride.*array != 0 &&
           (array != &Offsets::out || &axes == &box.kept || costs_.out_spans_terms);
  }

  const Box& whole_;
  Costs costs_;
  std::size_t limit_;
};

}  // namespace

BlockShape shape_blocks(const Box& whole, const Costs& costs, std::size_t limit) {
  Cutter cutter(whole, costs, limit);
  Box& box = cutter.box;
  // A small limit leaves no room for long runs, nor for the partial results of their outputs.
  const auto affordable = static_cast<std::int64_t>(limit / 512);
  if (cutter.cut(box.kept, whole.terms.empty() ? 1 : std::min(short_run, affordable)) ||
      whole.terms.empty())
    return {box, cutter.bytes(), false};

  box.kept = whole.kept;
  for (Axis& axis : box.kept)
    axis.extent = cutter.least_extent(axis, std::min(long_run, affordable));
  cutter.cut(box.terms, 1);
  return {box, cutter.bytes(),
          !std::ranges::equal(box.terms, whole.terms, {}, &Axis::extent, &Axis::extent)};
}

}  // namespace truevec::detail
