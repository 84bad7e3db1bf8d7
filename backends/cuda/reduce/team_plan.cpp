#include "backends/cuda/reduce/team_plan.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <span>

namespace truevec::detail::cuda {
namespace {

constexpr int warp = 32;
constexpr int usual_threads = 256;
/// That one thread takes, by the outputs of a row. The best of 32 to 1,024 on a power-law graph.
constexpr int longest_sparse_row(std::int64_t outputs) { return outputs < warp ? 128 : 256; }

int bits_for(std::int64_t count) {
  return std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1) - 1));
}

/// An axis along which nothing moves wraps round to be the slowest.
std::uint64_t pace(const Axis& axis) {
  return std::abs(axis.stride.x) + std::abs(axis.stride.y) - 1;
}

bool runs_along(const ReduceJob& job) {
  return job.outer.size == 1 || (job.by != By::keys && !job.lookup.is_used() &&
                                 pace(job.inner.axis[0]) <= pace(job.outer.axis[0]));
}

void set_threads(TeamPlan& teams) {
  teams.threads = static_cast<int>(divide_up(teams.width << teams.size_bits, warp) * warp);
}

/// Packs of two inputs must start at the same terms. A short run that is out of line with them
/// would be all edges.
Loads choose_loads(const ReduceJob& job, bool along) {
  if (job.by == By::keys) return Loads::gathered;
  if (job.lookup.is_used()) return Loads::looked_up;
  const auto size = static_cast<std::int64_t>(size_of(job.type));
  const Axis run = job.inner.axis[0];
  const auto address = [](const void* data) { return reinterpret_cast<std::uintptr_t>(data) % 16; };
  const auto all_runs = [&](const auto& holds) {
    return std::ranges::all_of(std::span(job.outer.axis, job.outer.rank), holds, &Axis::stride) &&
           std::ranges::all_of(std::span(job.inner.axis + 1, job.inner.rank - 1), holds,
                               &Axis::stride);
  };
  const bool paired =
      facts(job.op).inputs < 2 ||
      (run.stride.y == 1 && address(job.x) == address(job.y) &&
       all_runs([&](Offsets stride) { return (stride.x - stride.y) * size % 16 == 0; }));
  const bool aligned = address(job.x) == 0 && run.extent * size % 16 == 0 &&
                       all_runs([&](Offsets stride) { return stride.x * size % 16 == 0; });
  const bool mostly_edges = job.by == By::axes && !aligned && run.extent * size < 32;
  return along && run.stride.x == 1 && paired && !mostly_edges ? Loads::packs : Loads::strided;
}

/// Merging costs as much as a batch does, so each thread takes about four. Fewer than four threads
/// would read only part of a cache line at a time. Teams outgrow a warp only to fill the GPU, or
/// when a thread would take `longest` batches.
void size_along(TeamPlan& teams, std::int64_t outputs, std::int64_t batches, int resident,
                int longest) {
  teams.size_bits =
      std::clamp(bits_for(batches) - 2, std::clamp(bits_for(batches) - 1, 0, 2), bits_for(warp));
  while (1 << teams.size_bits < TeamPlan::most_threads &&
         batches >> teams.size_bits >= (outputs << teams.size_bits < resident / 2 ? 2 : longest)) {
    ++teams.size_bits;
  }
  const int threads = outputs << teams.size_bits < resident / 4 ? 64 : 128;
  teams.width = std::max(threads >> teams.size_bits, 1);
}

/// One thread for each output if that fills the GPU. If not, tiles narrow to a cache line or two,
/// and the teams grow.
void size_across(TeamPlan& teams, std::int64_t outputs, std::int64_t batches, int resident) {
  const std::int64_t narrowest = outputs > 256 || outputs % warp == 0
                                     ? (outputs > 4096 ? 2 * warp : warp)
                                     : divide_up(outputs, divide_up(outputs, 2 * warp));
  while (std::min(narrowest, outputs) << (teams.size_bits + 1) <= TeamPlan::most_threads &&
         outputs << teams.size_bits < resident &&
         batches >> teams.size_bits >= (outputs << teams.size_bits < resident / 2 ? 2 : 8)) {
    ++teams.size_bits;
  }
  const int threads = outputs << teams.size_bits < resident / 4 ? 64 : usual_threads;
  teams.width = static_cast<int>(
      std::min(outputs, std::max<std::int64_t>(threads >> teams.size_bits, narrowest)));
}

/// Splits tiles so that their blocks fill one to four waves, if that should be quicker. A block
/// spends the time of some batches on merging. A wave that is not full runs faster, but less than
/// in proportion.
int choose_parts(const TeamPlan& teams, std::int64_t batches, int resident) {
  if (teams.tiles > TeamPlan::most_split_tiles) return 1;
  const std::int64_t wave = std::max(resident / 1024 * (1024 / teams.threads), 1);
  const auto cost = [&](std::int64_t parts) {
    const double waves = static_cast<double>(teams.tiles * parts) / static_cast<double>(wave);
    const std::int64_t each = divide_up(batches >> teams.size_bits, parts) + (parts > 1 ? 5 : 2);
    return (waves + std::ceil(waves)) * static_cast<double>(each);
  };
  std::int64_t best = 1;
  for (int waves = 1; waves <= 4; ++waves) {
    const std::int64_t parts = std::min(wave * waves / teams.tiles, batches >> teams.size_bits);
    if (parts > 1 && cost(parts) < cost(best)) best = parts;
  }
  return static_cast<int>(best);
}

/// Whether to give each row of a sparse matrix one thread, for SparseEntries. With longer rows too
/// few lanes have any of a chunk, and with fewer rows the GPU is not full.
bool shares_entries(const ReduceJob& job, const TeamPlan& teams, TeamFacts facts) {
  return facts.entry_bytes > 0 && facts.takes_warps && teams.loads == Loads::looked_up &&
         job.outer.size == 1 && job.inner.size < 1 << 30 && job.inner.size <= 16 * job.groups &&
         (teams.size_bits == 0 || job.groups >= facts.resident);
}

Seating choose_seating(const ReduceJob& job, const TeamPlan& teams, TeamFacts facts) {
  if (facts.takes_sparse_rows && job.outer.size >= 8) return Seating::sparse_rows;
  if (facts.takes_wide_rows && job.by != By::axes && !teams.along && teams.size_bits == 0 &&
      job.outer.rank == 1 && job.outer.size >= warp &&
      job.outputs() >= std::int64_t{facts.resident} * TeamPlan::wide_columns &&
      job.inner.size / job.groups <= 8) {
    return Seating::wide_rows;
  }
  if (facts.takes_few_terms && job.by == By::axes && job.outer.rank == 1 && job.inner.rank == 1 &&
      job.inner.size > 0 && job.inner.size <= TeamPlan::few_terms) {
    return Seating::few_terms;
  }
  const bool in_warps = facts.takes_warps && teams.parts == 1 && job.inner.rank == 1 &&
                        job.inner.size / job.groups < 1 << 24 && teams.tiles <= INT_MAX &&
                        teams.threads == teams.width << teams.size_bits &&
                        teams.size_bits <= (teams.along ? bits_for(warp) : 0);
  return in_warps ? Seating::in_warps : Seating::in_blocks;
}

}  // namespace

TeamPlan plan_teams(const ReduceJob& job, TeamFacts facts) {
  const Axis run = job.inner.axis[0];
  const std::int64_t outputs = job.outputs();
  TeamPlan teams{};
  teams.along = runs_along(job);
  teams.loads = choose_loads(job, teams.along);
  teams.runs = job.inner.rank > 1 ? job.inner.size / run.extent : 1;

  const std::int64_t batches_in_run = divide_up(run.extent / job.groups, facts.batch);
  const std::int64_t batches = batches_in_run * teams.runs;
  if (teams.along) {
    size_along(teams, outputs, batches, facts.resident, job.by == By::axes ? 128 : 64);
  } else {
    size_across(teams, outputs, batches, facts.resident);
  }
  const bool by_entries = shares_entries(job, teams, facts);
  if (by_entries) teams.size_bits = 0;
  // A block keeps its place until its longest segment is done, so small ones waste less.
  if (teams.along && job.by == By::segments) teams.width = std::max(2 * warp >> teams.size_bits, 1);
  teams.run_bits =
      teams.runs > 1 ? std::min(teams.size_bits, bits_for(batches_in_run)) : teams.size_bits;
  set_threads(teams);
  teams.tiles = divide_up(outputs, teams.width);
  teams.parts = job.by == By::axes ? choose_parts(teams, batches, facts.resident) : 1;
  teams.parts_take_runs =
      teams.runs >> (teams.size_bits - teams.run_bits) > batches_in_run >> teams.run_bits;
  teams.blocks = std::min<std::int64_t>(teams.tiles * teams.parts, INT_MAX);
  teams.seating = choose_seating(job, teams, facts);

  // A team keeps its neighbours waiting, so it takes a few times the average at most. Where groups
  // are too few to fill the GPU, long ones are better split at once.
  teams.longest = teams.longest_kept = job.inner.size;
  if (job.by != By::axes) {
    const std::int64_t each = std::clamp<std::int64_t>(3 * (batches >> teams.size_bits), 4, 32);
    teams.longest = teams.longest_kept = each * facts.batch << teams.size_bits;
    if (teams.seating == Seating::in_warps && teams.along)
      teams.longest_kept = std::max<std::int64_t>(teams.longest, 8 * facts.batch * warp);
  }

  // With shorter segments most lanes of a chunk would be idle.
  if (teams.seating == Seating::in_warps && job.by == By::segments && job.outer.size == 1 &&
      teams.loads == Loads::packs && teams.size_bits == 0 && !job.epilogue.skip_nan &&
      job.inner.size >= 4 * job.groups && job.inner.size < 1 << 30) {
    teams.shared_bytes = facts.prefix_bytes * teams.threads;
  }
  if (by_entries && teams.seating == Seating::in_warps)
    teams.shared_bytes = facts.entry_bytes * teams.threads;
  if (teams.seating == Seating::few_terms) {
    teams.threads = TeamPlan::wide_threads;
    // Blocks of 16 outputs for each thread make many waves, whatever the GPU holds at once.
    teams.blocks = std::min(divide_up(outputs, teams.threads),
                            std::clamp<std::int64_t>(outputs / 16 / teams.threads,
                                                     facts.resident / teams.threads, 1 << 20));
  }
  if (teams.seating == Seating::wide_rows) {
    teams.threads = TeamPlan::wide_threads;
    teams.blocks =
        divide_up(job.groups * divide_up(job.outer.size, TeamPlan::wide_columns), teams.threads);
  }
  if (teams.seating == Seating::sparse_rows) {
    teams.threads = TeamPlan::wide_threads;
    teams.blocks = divide_up(outputs * static_cast<int>(size_of(job.type)) / 16, teams.threads);
    teams.longest_kept = longest_sparse_row(job.outer.size);
  }
  // Threads with less than a batch have too few loads in flight, so they fetch for the next wave.
  if (job.by == By::axes && job.outer.rank == 1 && teams.along && run.extent < facts.batch &&
      outputs > facts.resident) {
    teams.lookahead = facts.resident * job.outer.axis[0].stride.x;
  }
  return teams;
}

TeamPlan plan_long_teams(const ReduceJob& job, const TeamPlan& first, TeamFacts facts) {
  TeamPlan teams{};
  teams.along = first.along;
  teams.loads = first.loads;
  teams.width = teams.along
                    ? 1
                    : static_cast<int>(divide_up(job.outer.size, divide_up(job.outer.size, warp)));
  // Each row that is looked up is a wait of its own, so wide ones need more threads.
  const int warps = job.lookup.is_used() && teams.width > warp / 2 ? 8 : 4;
  teams.size_bits = teams.run_bits = bits_for(warps * warp) - bits_for(teams.width);
  teams.runs = 1;
  set_threads(teams);
  teams.blocks = facts.resident / teams.threads;
  // In a small job the longest part decides the time.
  const bool small =
      job.inner.size * job.outer.size < std::int64_t{facts.resident} * facts.batch * 4;
  teams.longest = std::int64_t{small ? 2 : 8} * facts.batch << teams.size_bits;
  return teams;
}

}  // namespace truevec::detail::cuda
