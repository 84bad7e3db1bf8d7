#include "backends/cuda/groups/teams.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>

namespace truevec::detail::cuda {
namespace {

constexpr int warp = 32;
constexpr int usual_threads = 256;
int knob(const char* name, int usual) {
  const char* v = std::getenv(name);
  return v ? std::atoi(v) : usual;
}

/// With fewer waves of blocks than this, a last one that is nearly empty shows in the time.
#define enough_waves knob("K_WAVES", 4)

int bits_for(std::int64_t count) {
  return std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1) - 1));
}

std::uint64_t pace(const Axis& axis) {
  return std::abs(axis.stride.x != 0 ? axis.stride.x : axis.stride.y) - 1;
}

bool runs_along(const GroupJob& job) {
  return job.outer.size == 1 ||
         (job.by != By::keys && pace(job.inner.axis[0]) <= pace(job.outer.axis[0]));
}

void set_threads(Teams& teams) {
  teams.threads = static_cast<int>(divide_up(teams.width << teams.size_bits, warp) * warp);
}

/// A batch for each thread, up to a warp. Larger teams merge through shared memory, which takes
/// several batches to repay, unless the GPU would stand idle.
void size_along(Teams& teams, std::int64_t outputs, std::int64_t batches, int resident) {
  teams.size_bits = std::min(bits_for(batches), bits_for(warp));
  if (teams.size_bits > 0 && batches < (3 << teams.size_bits) / 4) --teams.size_bits;
  teams.size_bits = std::max(0, teams.size_bits - (batches <= 32 ? knob("K_LESS", 0) : 0));
  while (1 << teams.size_bits < knob("K_ALONG", usual_threads) &&
         batches >> teams.size_bits >=
             (outputs << teams.size_bits < resident / 2 ? 2 : knob("K_REPAY", 8))) {
    ++teams.size_bits;
  }
  const int threads =
      outputs << teams.size_bits < resident / 4 ? 64 : knob("K_THREADS", usual_threads);
  teams.width = std::max(threads >> teams.size_bits, 1);
}

/// One thread for each output if that fills the GPU several times. If not, tiles narrow to a cache
/// line or two, and the teams grow.
void size_across(Teams& teams, std::int64_t outputs, std::int64_t batches, int resident) {
  const std::int64_t narrowest = outputs > 256 || outputs % warp == 0
                                     ? knob("K_NARROW", warp)
                                     : divide_up(outputs, divide_up(outputs, 2 * warp));
  while (std::min(narrowest, outputs) << (teams.size_bits + 1) <= Teams::most_threads &&
         outputs << teams.size_bits < std::int64_t{resident} * enough_waves &&
         batches >> teams.size_bits >= (outputs << teams.size_bits < resident / 2 ? 2 : 8)) {
    ++teams.size_bits;
  }
  const int threads = outputs << teams.size_bits < resident / 4 ? 64 : usual_threads;
  teams.width = static_cast<int>(
      std::min(outputs, std::max<std::int64_t>(threads >> teams.size_bits, narrowest)));
}

/// Nearly one whole wave of blocks, or else several, as far as each thread keeps a few batches.
int choose_parts(const Teams& teams, std::int64_t batches, int resident) {
  const std::int64_t wave = std::max(resident / 1024 * (1024 / teams.threads), 1);
  if (teams.tiles > Teams::most_split_tiles) return 1;
  std::int64_t parts = wave * knob("K_FILL", 1) / teams.tiles;
  if (parts * teams.tiles < wave * 7 / 8) parts = divide_up(wave * enough_waves, teams.tiles);
  return static_cast<int>(std::clamp<std::int64_t>((batches >> teams.size_bits) / 2, 1, parts));
}

}  // namespace

Teams plan_teams(const GroupJob& job, TeamFacts facts) {
  const Axis run = job.inner.axis[0];
  const std::int64_t outputs = job.outputs();
  Teams teams{};
  teams.along = runs_along(job);
  teams.runs = job.inner.rank > 1 ? job.inner.size / run.extent : 1;

  const std::int64_t batches_in_run = divide_up(run.extent / job.groups, facts.batch);
  const std::int64_t batches = batches_in_run * teams.runs;
  (teams.along ? size_along : size_across)(teams, outputs, batches, facts.resident);
  teams.run_bits =
      teams.runs > 1 ? std::min(teams.size_bits, bits_for(batches_in_run)) : teams.size_bits;
  set_threads(teams);
  teams.tiles = divide_up(outputs, teams.width);
  teams.parts = job.by == By::axes ? choose_parts(teams, batches, facts.resident) : 1;
  teams.parts_take_runs =
      teams.runs >> (teams.size_bits - teams.run_bits) > batches_in_run >> teams.run_bits;
  teams.blocks = std::min<std::int64_t>(teams.tiles * teams.parts, INT_MAX);
  teams.in_warps = teams.parts == 1 && job.inner.rank == 1 && knob("K_LEAN", 1) &&
                   teams.size_bits <= (teams.along ? bits_for(warp) : 0);

  // Threads with a batch or less have too few loads in flight, and too little work to be worth a
  // block. So one wave of blocks stays, and fetches ahead.
  const std::int64_t wave = facts.resident / teams.threads;
  if (batches >> teams.size_bits <= knob("K_STAY", 1) && teams.blocks > wave) {
    teams.blocks = wave;
    if (job.by == By::axes && job.outer.rank == 1 && teams.along) {
      teams.lookahead = wave * teams.width * job.outer.axis[0].stride.x * knob("K_AHEAD", 1);
    }
  }
  return teams;
}

Teams plan_long_teams(const GroupJob& job, const Teams& first, TeamFacts facts) {
  Teams teams{};
  teams.along = first.along;
  teams.width = teams.along
                    ? 1
                    : static_cast<int>(divide_up(job.outer.size, divide_up(job.outer.size, warp)));
  teams.size_bits = teams.run_bits =
      teams.along ? bits_for(warp) : bits_for(4 * warp) - bits_for(teams.width);
  teams.runs = 1;
  set_threads(teams);
  teams.blocks = facts.resident / teams.threads;
  return teams;
}

}  // namespace truevec::detail::cuda
