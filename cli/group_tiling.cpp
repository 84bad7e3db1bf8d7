#include "cli/group_tiling.hpp"

#include <cmath>

namespace truevec::cli {
namespace {

io::Shape axes_of(const Plan& plan, bool along) {
  return io::squeezed(io::select(plan.input.shape, plan.along, along));
}

std::size_t at_least_one(std::size_t number) { return std::max<std::size_t>(number, 1); }

}  // namespace

GroupTiling::GroupTiling(const Plan& plan, const std::vector<io::Reader>& files, std::size_t limit,
                         std::size_t most_groups)
    : batches_(axes_of(plan, false), plan.input.order,
               std::clamp<std::size_t>(limit / at_least_one(io::count(axes_of(plan, true))), 1,
                                       most_groups)),
      parts_(axes_of(plan, true), plan.input.order, limit) {
  for (std::size_t axis = 0; axis < plan.along.size(); ++axis) {
    if (plan.input.shape[axis] != 1) along_.push_back(plan.along[axis]);
  }

  const auto side = static_cast<std::size_t>(std::sqrt(limit));
  const io::Shape box = tile();
  const auto has_long_runs = [&](const io::Reader& file) {
    const std::size_t run = io::run_length(box, plan.input.shape, file.info().order);
    return run >= std::min(side / 4, io::count(box));
  };
  if (io::count(batches_.tile()) >= side || std::ranges::all_of(files, has_long_runs)) return;
  // Whichever kind of axis changes fastest, runs are now about `side` long.
  batches_ = {axes_of(plan, false), plan.input.order, std::min(side, most_groups)};
  parts_ = {axes_of(plan, true), plan.input.order,
            limit / at_least_one(io::count(batches_.tile()))};
}

io::Box GroupTiling::box(const io::Box& batch, std::size_t part) const {
  const io::Box within = parts_.size() == 0 ? io::whole(parts_.tile()) : parts_[part];
  return {interleave(batch.corner, within.corner), interleave(batch.shape, within.shape)};
}

io::Shape GroupTiling::interleave(const io::Shape& across, const io::Shape& within) const {
  io::Shape all;
  all.reserve(along_.size());
  auto next_across = across.begin();
  auto next_within = within.begin();
  for (const bool along : along_) all.push_back(along ? *next_within++ : *next_across++);
  return all;
}

}  // namespace truevec::cli
