// A reduction with many outputs, as a chain of kernels: list the rows of each key; make a first
// pass in teams; make it again, with other teams, for groups that were too long; redo what is in
// doubt. Each of them but the first pass is launched only if the job might need it.

#include <optional>
#include <span>

#include "backends/cuda/groups/counters.cuh"
#include "backends/cuda/groups/keys.cuh"
#include "backends/cuda/groups/redo.cuh"
#include "backends/cuda/groups/scatter.hpp"
#include "backends/cuda/groups/team_job.cuh"
#include "backends/cuda/kernels.hpp"

namespace truevec::detail::cuda {
namespace {

/// A team leaves a group that would keep its threads for more batches than this, while its
/// neighbours in the block wait.
constexpr int most_batches = 8;

/// For a job without outputs.
__global__ void check_indices(int* fault, const __grid_constant__ GroupJob job) {
  join_chain();
  const bool keys = job.by == By::keys;
  for_each_item(keys ? job.inner.size : job.groups + 1, [&](std::int64_t i) {
    if (keys ? job.refuses(job.indices[i])
             : job.refuses(i > 0 ? job.indices[i - 1] : 0, job.indices[i]))
      *fault = 1;
  });
}

PackSpan packs_of(const GroupJob& job, const Teams& teams, const void* data,
                  std::int64_t Offsets::*input) {
  if (!teams.along || job.by == By::keys || job.inner.axis[0].stride.*input != 1) return {};
  std::int64_t first = 0;
  std::int64_t last = 0;
  for (const Walk* walk : {&job.outer, &job.inner}) {
    for (const Axis& axis : std::span(walk->axis, walk->rank))
      (axis.stride.*input < 0 ? first : last) += (axis.extent - 1) * (axis.stride.*input);
  }
  const auto address = [&](std::int64_t at) {
    return reinterpret_cast<std::uintptr_t>(data) + at * size_of(job.type);
  };
  return {(address(first) + 15) / 16 * 16, address(last + 1) / 16 * 16};
}

/// Plans the launch for long groups, and enters them in the first.
TeamJob plan_long_groups(const Launch& launch, Arena& arena, const TeamKernel& kernel,
                         TeamFacts facts, TeamJob& first) {
  const GroupJob& job = first.job;
  const Teams teams = plan_long_teams(job, first.teams, facts);
  const std::int64_t tiles = divide_up(job.outer.size, teams.width);
  const std::int64_t terms = job.inner.size * tiles;
  first.long_width = teams.width;
  first.long_groups =
      Backlog(arena, &Counters::of(launch)->long_groups,
              {std::min(job.groups * tiles, terms / first.longest), job.inner.size, terms, 0,
               std::int64_t{most_batches} * kernel.batch << teams.size_bits});
  TeamJob second = first;
  second.teams = teams;
  second.teams.blocks = std::min(teams.blocks, terms / first.longest + first.long_groups.slots());
  second.from_backlog = true;
  second.states =
      arena.take<std::byte>(first.long_groups.slots() * teams.width * kernel.state_size);
  return second;
}

}  // namespace

void launch_reduce_groups(const Launch& launch, const GroupJob& job) {
  if (job.outputs() == 0) {
    return launch_chained(launch, check_indices, grid_for(launch, job.inner.size + job.groups, 256),
                          launch.supplies->fault(), job);
  }
  if (suits_scatter(job)) return launch_scatter(launch, job);

  const TeamKernel kernel =
      visit_type(job.type, [&]<class T>(T) { return team_kernel<T>(job.op); });
  const TeamFacts facts{kernel.batch, kernel.resident * launch.multiprocessors};
  Arena arena(*launch.supplies, launch.stream);
  TeamJob first{};
  first.job = job;
  first.teams = plan_teams(job, facts);
  const Teams& teams = first.teams;
  first.outputs = job.outputs();
  first.x_packs = packs_of(job, teams, job.x, &Offsets::x);
  first.y_packs = packs_of(job, teams, job.y, &Offsets::y);
  first.longest = job.inner.size;
  first.arrived = Counters::of(launch)->arrived;
  if (teams.parts > 1)
    first.states =
        arena.take<std::byte>(teams.tiles * teams.parts * teams.width * kernel.state_size);

  std::optional<KeyLists> lists;
  if (job.by == By::keys) first.members = lists.emplace(launch, arena, job).members();
  if (job.by != By::axes) {
    first.members.fault = launch.supplies->fault();
    first.longest = std::int64_t{most_batches} * kernel.batch << teams.size_bits;
  }
  std::optional<Redo> redo;
  if (kernel.can_doubt) first.doubts = redo.emplace(launch, arena, job).doubts();
  std::optional<TeamJob> second;
  if (job.inner.size > first.longest)
    second = plan_long_groups(launch, arena, kernel, facts, first);

  if (lists) lists->list_all();
  launch_chained(launch, teams.in_warps ? kernel.in_warps : kernel.in_blocks,
                 {teams.blocks, teams.threads}, first);
  if (second)
    launch_chained(launch, kernel.in_blocks, {second->teams.blocks, second->teams.threads},
                   *second);
  if (redo) redo->launch(first.members);
}

}  // namespace truevec::detail::cuda
