// Reductions of an array whose first axis is split over ranks.

#include <algorithm>
#include <numeric>

#include "core/engine.hpp"
#include "core/plan/plans.hpp"
#include "core/ranks/agreement.hpp"

namespace truevec::detail {
namespace {

bool reduces_first_axis(const RawGrouping& grouping, std::span<const std::int64_t> shape) {
  return grouping.by != By::axes || std::ranges::any_of(grouping.axes, [&](std::int64_t axis) {
           return axis_number(axis, shape) == 0;
         });
}

/// How many indices `argmin` counts on this rank.
std::int64_t terms_of(const RawGrouping& grouping, std::span<const std::int64_t> shape) {
  if (grouping.by == By::everything) return count_of(shape);
  if (grouping.by != By::axes) return shape[0];
  std::int64_t terms = 1;
  for (const std::int64_t axis : grouping.axes) terms *= shape[axis_number(axis, shape)];
  return terms;
}

/// Throws what the call would on one process. Only there is an empty extreme already an error.
void check_call(Context& context, ReduceCall call, std::span<const std::int64_t> shape) {
  Shape extents(shape.begin(), shape.end());
  Shape strides(shape.size());
  if (facts(call.op).is_extreme() && call.grouping.by <= By::axes && count_of(shape) == 0) {
    for (const std::int64_t axis : call.grouping.axes) extents[axis_number(axis, shape)] = 1;
    if (call.grouping.by == By::everything) extents.assign(shape.size(), 1);
    call.x = {extents.data(), extents, strides};
  }
  plan(*Engine::of(context).backend, call);
}

/// Windows of one length run on through the ranks. Each rank takes its own rows of every window.
void run_windows(const Ranks& ranks, Context& context, ReduceCall call, std::int64_t length) {
  std::vector<std::int64_t> rows(ranks.size);
  agree(ranks, rows, [&] {
    const SmallShape shape = common_shape(call.x, facts(call.op).inputs > 1 ? call.y : call.x);
    if (shape.empty()) refuse("x has shape (), and so no rows to group");
    rows[ranks.rank] = shape[0];
    return Shape{length};
  });
  const std::int64_t before = std::reduce(rows.begin(), rows.begin() + ranks.rank);
  const std::int64_t count = count_groups(call.grouping, std::reduce(rows.begin(), rows.end()), 0);
  // Window i begins at bounds[i], and ends at bounds[i + length].
  std::vector<std::int64_t> bounds;
  agree(ranks, [&] {
    bounds.resize(count > 0 ? count + length : 0);
    return Shape{};
  });
  for (std::int64_t i = 0; i < std::ssize(bounds); ++i)
    bounds[i] = std::clamp<std::int64_t>(i - before, 0, rows[ranks.rank]);
  call.grouping = {.by = By::windows,
                   .indices = {bounds.data(), count},
                   .ends = {bounds.data() + (count > 0 ? length : 0), count}};
  run(ranks, context, call);
}

}  // namespace

void run(const Ranks& ranks, Context& context, const ReduceCall& call) {
  if (call.grouping.window_length)
    return run_windows(ranks, context, call, *call.grouping.window_length);
  const Operation& operation = facts(call.op);
  bool shared = false;
  std::optional<RawPartial> local;
  // For the extremes, how many terms each rank has.
  std::vector<std::int64_t> terms(operation.is_extreme() ? ranks.size : 0);
  agree(ranks, terms, [&] {
    const SmallShape shape = common_shape(call.x, operation.inputs > 1 ? call.y : call.x);
    shared = reduces_first_axis(call.grouping, shape);
    if (shared) {
      check_call(context, call, shape);
      const std::int64_t groups = call.out.extents.empty() ? 1 : call.out.extents[0];
      local.emplace(context, call, groups);
      if (!terms.empty()) terms[ranks.rank] = terms_of(call.grouping, shape);
    } else {
      run(context, call);
    }
    return Shape{shared ? 1 : 0, static_cast<int>(call.op)};
  });
  if (!shared) return;

  if (!terms.empty()) {
    if (call.grouping.by <= By::axes && std::ranges::max(terms) == 0)
      refuse("x is empty on every rank, so it has no least or greatest element");
    local.value().shift(std::reduce(terms.begin(), terms.begin() + ranks.rank));
  }
  all_reduce(ranks, [&] { return std::move(local.value()); }).write(context, call);
}

}  // namespace truevec::detail
