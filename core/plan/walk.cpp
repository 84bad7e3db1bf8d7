#include "core/plan/walk.hpp"

#include <algorithm>
#include <string>

#include "truevec/error.hpp"

namespace truevec::detail {

Walk make_walk(std::span<const Axis> given, Pace pace) {
  const Offsets unit{1, 1, 1};
  AxisList axes;
  for (auto axis = given.rbegin(); axis != given.rend(); ++axis) {
    if (axis->extent == 0) return {1, 0, {{0, unit}}};
    if (axis->extent > 1) axes.push_back(*axis);
  }
  if (axes.empty()) return {1, 1, {{1, unit}}};
  if (pace != Pace::given && axes.size() > 1) {
    axes.sort_by([&](const Axis& axis) {
      const auto [x, y, out] = axis.stride;
      return slowness(pace == Pace::output ? out : x != 0 ? x : y);
    });
  }

  Walk walk{0, 1, {}};
  for (const Axis& axis : axes) {
    walk.size *= axis.extent;
    // Sorting may have put an axis of one input between two that merge in the other.
    Axis* const end = walk.axis + walk.rank;
    Axis* const faster =
        std::find_if(pace == Pace::inputs ? walk.axis : end - std::min(walk.rank, 1), end,
                     [&](const Axis& other) { return other.stride * other.extent == axis.stride; });
    if (faster != end) {
      faster->extent *= axis.extent;
    } else if (walk.rank < max_rank) {
      walk.axis[walk.rank++] = axis;
    } else {
      throw Error(ErrorCode::invalid_argument,
                  "the arrays have more than " + std::to_string(max_rank) +
                      " axes, even after merging those that are contiguous with each other");
    }
  }
  return walk;
}

AxisList axes_of(const Walk& walk) {
  AxisList axes;
  for (int i = walk.rank; i-- > 0;) axes.push_back(walk.axis[i]);
  return axes;
}

std::int64_t number_in_order(std::span<Axis> axes, std::int64_t Offsets::*array) {
  std::int64_t count = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); count *= axis++->extent)
    axis->stride.*array = count;
  return count;
}

}  // namespace truevec::detail
