#include "core/plan/walk.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "truevec/error.hpp"

namespace truevec::detail {

Walk make_walk(std::vector<Axis> axes, Pace pace) {
  const Offsets unit{1, 1, 1};
  if (std::ranges::count(axes, 0, &Axis::extent) > 0) return {1, 0, {{0, unit}}};
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  if (axes.empty()) return {1, 1, {{1, unit}}};

  std::ranges::reverse(axes);
  if (pace != Pace::given) {
    std::ranges::stable_sort(axes, {}, [&](const Axis& axis) -> std::uint64_t {
      const auto [x, y, out] = axis.stride;
      // An axis along which nothing moves wraps round to come last.
      return std::abs(pace == Pace::output ? out : x != 0 ? x : y) - 1;
    });
  }

  Walk walk{0, 1, {}};
  for (const Axis& axis : axes) {
    walk.size *= axis.extent;
    Axis& last = walk.axis[std::max(walk.rank - 1, 0)];
    if (walk.rank > 0 && last.stride * last.extent == axis.stride) {
      last.extent *= axis.extent;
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

}  // namespace truevec::detail
