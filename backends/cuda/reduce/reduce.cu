// A reduction with many outputs, as a chain of kernels: list the rows of each key; make a first
// pass in teams; make it again, with other teams, for groups that were too long; redo what is in
// doubt. Each of them but the first pass is launched only if the job might need it.

#include <optional>

#include "backends/cuda/kernels.hpp"
#include "backends/cuda/reduce/counters.cuh"
#include "backends/cuda/reduce/keys.cuh"
#include "backends/cuda/reduce/redo.cuh"
#include "backends/cuda/reduce/scatter.hpp"
#include "backends/cuda/reduce/team_job.cuh"
#include "backends/cuda/reduce/vector/vector.hpp"
#include "backends/cuda/reduce/windows.hpp"

namespace truevec::detail::cuda {
namespace {

/// For a job without outputs.
__global__ void check_indices(int* fault, const __grid_constant__ ReduceJob job) {
  pdl_wait();
  for_each_item(job.index_count(), [&](std::int64_t i) {
    if (job.refuses_index(i)) *fault = 1;
  });
}

/// Plans the launch for long groups, and enters them in the first.
TeamJob plan_long_groups(const Launch& launch, Arena& arena, const TeamKernel& kernel,
                         TeamJob& first) {
  const ReduceJob& job = first.job;
  const TeamPlan teams = plan_long_teams(job, first.teams, kernel.facts);
  const std::int64_t tiles = divide_up(job.outer.size, teams.width);
  const std::int64_t terms = job.inner.size * tiles;
  const std::int64_t most = std::min(job.groups * tiles, terms / first.teams.longest_kept);
  first.long_width = teams.width;
  first.long_groups = Worklist(arena, &Counters::of(launch)->long_groups,
                               {most, job.inner.size, terms, 0, teams.longest});
  TeamJob second = first;
  second.teams = teams;
  second.teams.blocks = std::min(teams.blocks, most + first.long_groups.slots());
  second.from_worklist = true;
  second.states =
      arena.take<std::byte>(first.long_groups.slots() * teams.width * kernel.state_size);
  return second;
}

TeamKernel team_kernel_of(const Launch& launch, const ReduceJob& job) {
  return visit_type(job.type,
                    [&]<class T>(T) { return team_kernel<T>(job, launch.multiprocessors); });
}

void launch_teams(const Launch& launch, const TeamKernel& kernel, const TeamJob& work) {
  launch_pdl(launch, kernel.kernels[static_cast<int>(work.teams.seating)],
             {work.teams.blocks, work.teams.threads, work.teams.shared_bytes}, work);
}

}  // namespace

void launch_reduce(const Launch& launch, const ReduceJob& job) {
  if (const std::optional<VectorReduce> vector = as_vector(job))
    return launch_vector_reduce(launch, *vector, job.kernel);
  if (job.by == By::windows) return launch_windows(launch, job);
  if (job.outputs() == 0) {
    return launch_pdl(launch, check_indices, grid_for(launch, job.inner.size + job.groups, 256),
                      launch.workspace->fault(), job);
  }
  if (suits_scatter(job)) return launch_scatter(launch, job);

  const TeamKernel kernel = team_kernel_of(launch, job);
  Arena arena(*launch.workspace, launch.stream);
  TeamJob first{};
  first.job = job;
  first.teams = plan_teams(job, kernel.facts);
  const TeamPlan& teams = first.teams;
  first.outputs = job.outputs();
  first.arrived = Counters::of(launch)->arrived;
  if (teams.parts > 1)
    first.states =
        arena.take<std::byte>(teams.tiles * teams.parts * teams.width * kernel.state_size);

  std::optional<KeyLists> lists;
  if (job.by == By::keys) first.members = lists.emplace(launch, arena, job).members();
  if (job.by != By::axes) first.members.fault = launch.workspace->fault();
  std::optional<Redo> redo;
  if (kernel.can_doubt) first.doubts = redo.emplace(launch, arena, job).doubts();
  std::optional<TeamJob> second;
  if (job.inner.size > teams.longest_kept) second = plan_long_groups(launch, arena, kernel, first);

  if (lists) lists->list_all();
  launch_teams(launch, kernel, first);
  if (second) launch_teams(launch, kernel, *second);
  if (redo) redo->launch(first.members);
}

}  // namespace truevec::detail::cuda
