#pragma once

// The first pass of every reduction with many outputs.

#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/reduce/few_terms.cuh"
#include "backends/cuda/reduce/segment_prefixes.cuh"
#include "backends/cuda/reduce/sparse_entries.cuh"
#include "backends/cuda/reduce/sparse_rows.cuh"
#include "backends/cuda/reduce/team_loads.cuh"
#include "backends/cuda/reduce/wide_rows.cuh"

namespace truevec::detail::cuda {

/// A thread's place in its block: member `member` of the team for output `slot` of the tile.
struct Seat {
  int slot;
  int member;

  __device__ explicit Seat(const TeamPlan& teams) {
    if (teams.along) {
      slot = threadIdx.x >> teams.size_bits;
      member = threadIdx.x - (slot << teams.size_bits);
    } else {
      member = threadIdx.x / teams.width;
      slot = threadIdx.x - member * teams.width;
    }
  }
};

/// Member 0 of each team gets the team's merged states. Every thread must call it.
template <Reducer R>
__device__ void merge_team(R& state, const TeamPlan& teams, Seat seat) {
  __shared__ R upper_half[TeamPlan::most_threads / 2];
#pragma unroll 1
  for (int half = (1 << teams.size_bits) / 2; half > 0; half /= 2) {
    R other;
    if (teams.along && half < warp_size) {
      if (seat.member >= warp_size) break;
      other = from_lane_across(state, half);
    } else {
      R& place = upper_half[seat.slot * half + (seat.member & (half - 1))];
      __syncthreads();
      if (seat.member >= half && seat.member < 2 * half) place = state;
      __syncthreads();
      if (seat.member >= half) continue;
      other = place;
    }
    state.merge(other);
  }
}

/// A thread's share of the states that the parts of a task left, which stand `width` apart.
template <Reducer R>
__device__ R merge_parts(const R* states, int width, int first, int step, int parts) {
  using Stored = Words<R, unsigned long long>;
  constexpr int together = sizeof(R) > 32 ? 2 : 4;
  R state{};
#pragma unroll 1
  for (; first < parts; first += together * step) {
    Stored stored[together]{};
#pragma unroll
    for (int k = 0; k < together; ++k) {
      if (first + k * step >= parts) continue;
      const auto* words = reinterpret_cast<const unsigned long long*>(
          states + std::int64_t{first + k * step} * width);
#pragma unroll
      for (int i = 0; i < Stored::count; ++i) stored[k].word[i] = __ldcg(words + i);
    }
#pragma unroll
    for (int k = 0; k < together; ++k) state.merge(stored[k].state());
  }
  return state;
}

template <Reducer R>
__device__ R add_terms(const TeamJob& work, const TermRange& terms, const Task& task, int member) {
  const TeamPlan& teams = work.teams;
  const Walk& inner = work.job.inner;
  const int runs_at_once = 1 << (teams.size_bits - teams.run_bits);
  const bool take_runs = teams.parts_take_runs;
  const Share share{member & ((1 << teams.run_bits) - 1), teams.run_bits, take_runs ? 0 : task.part,
                    take_runs ? 1 : task.parts};

  R state{};
  const Centre<R> centre = centre_of<R>(work, work.job.epilogue, terms);
  std::int64_t run = (member >> teams.run_bits) + (take_runs ? task.part * runs_at_once : 0);
#pragma unroll 1
  for (; run < teams.runs; run += take_runs ? task.parts * runs_at_once : runs_at_once) {
    Offsets start = work.members.start(work.job, terms);
    if (inner.rank > 1) start = start + inner.at(run, 1);
    add_run(state, work, work.job.epilogue, start,
            inner.rank > 1 ? inner.axis[0].extent : terms.count, terms.begin, share, centre);
  }
  return state;
}

/// The blocks of the largest size that a multiprocessor must hold, which bounds the registers.
template <Reducer R>
inline constexpr int resident_blocks = sizeof(R) > 64 ? 1 : 2;

template <Reducer R>
__global__ void __launch_bounds__(TeamPlan::most_threads, resident_blocks<R>)
    reduce_in_blocks(const __grid_constant__ TeamJob work) {
  pdl_wait();
  const ReduceJob& job = work.job;
  const TeamPlan& teams = work.teams;
  const Seat seat(teams);
  const int team_size = 1 << teams.size_bits;
  Worklist::Contents worklist{};
  if (work.from_worklist) worklist = work.long_groups.open();

  const std::int64_t tasks = work.from_worklist ? worklist.tasks : teams.tiles * teams.parts;
  for (std::int64_t index = blockIdx.x; index < tasks; index += gridDim.x) {
    Task task{index * teams.width, 0, 1, 0, nullptr};
    if (work.from_worklist) {
      task = work.long_groups.task(worklist, index);
    } else if (teams.parts > 1) {
      const unsigned part = static_cast<unsigned>(index) / static_cast<unsigned>(teams.tiles);
      const int tile = static_cast<int>(index - part * teams.tiles);
      task = {std::int64_t{tile} * teams.width, static_cast<int>(part), teams.parts,
              tile * teams.parts, work.arrived + tile};
    }

    const std::int64_t output = task.output + seat.slot;
    bool active = seat.member < team_size && output < work.outputs;
    TermRange terms{};
    if (active) terms = work.members.of(job, output);
    if (work.from_worklist) {
      // Its tiles end with the group.
      active = active && terms.column >= seat.slot;
    } else if (terms.count > teams.longest_kept) {
      if (seat.member == 0) work.leave_long(output, terms);
      active = false;
    }

    R state{};
    if (active) state = add_terms<R>(work, terms, task, seat.member);
#pragma unroll 1
    for (bool split = task.parts > 1;; split = false) {
      merge_team(state, teams, seat);
      if (!split) break;
      R* states = static_cast<R*>(work.states) + task.first_slot * teams.width + seat.slot;
      if (active && seat.member == 0) states[std::int64_t{task.part} * teams.width] = state;
      if (!arrives_last(task.arrived, task.parts)) {
        active = false;
        break;
      }
      state = merge_parts(states, teams.width, seat.member, team_size, active ? task.parts : 0);
    }

    if (active && seat.member == 0) work.finish(state, job.epilogue, output, terms);
  }
  if (worklist.used) work.long_groups.close();
}

/// The segments of a warp follow each other. Asking for the first 4 kB of them at once spares each
/// thread a wait for every edge and batch of its own.
template <Reducer R>
__device__ void fetch_segments(const ReduceJob& job, const TermRange& terms) {
  using T = typename R::Element;
  const std::int64_t begin = __shfl_sync(all_lanes, terms.begin, 0);
  const std::int64_t end = __shfl_sync(all_lanes, terms.begin + terms.count, warp_size - 1);
#pragma unroll
  for (int turn = 0; turn < 4; ++turn) {
    const std::int64_t at = begin + (turn * warp_size + threadIdx.x % warp_size) * (32 / sizeof(T));
    if (at < end) asm volatile("prefetch.global.L1 [%0];" ::"l"(static_cast<const T*>(job.x) + at));
  }
}

/// Where outputs have few terms, what is done for each output decides the time, so this does a
/// quarter of what `reduce_in_blocks` does. A group that is too long for its team is then taken by
/// the whole warp.
template <Reducer R>
__global__ void __launch_bounds__(TeamPlan::most_threads, resident_blocks<R>)
    reduce_in_warps(const __grid_constant__ TeamJob work) {
  pdl_wait();
  const ReduceJob& job = work.job;
  const TeamPlan& teams = work.teams;
  const Epilogue epilogue = as_usual<R>(job.epilogue);
  const std::int64_t tile_start = std::int64_t{blockIdx.x} * teams.width;
  const int lane = threadIdx.x % warp_size;
  int bits = teams.size_bits;
  int slot = threadIdx.x >> bits;
  unsigned waiting = 0;
#pragma unroll 1
  for (bool own = true;; own = false) {
    const int member = lane & ((1 << bits) - 1);
    const std::int64_t output = tile_start + slot;
    bool active = output < work.outputs;
    TermRange terms{};
    if (active) terms = work.members.of(job, output);
    R state{};
    bool summed = false;
    if (own && job.by != By::axes) {
      if (teams.loads == Loads::packs && job.outer.size == 1) fetch_segments<R>(job, terms);
      const bool left = terms.count > teams.longest_kept;
      if (left && member == 0) work.leave_long(output, terms);
      const auto begin = static_cast<int>(terms.begin);
      const int count = left ? 0 : static_cast<int>(terms.count);
      using T = typename R::Element;
      if constexpr (has_segment_prefixes<R>)
        summed = teams.shared_bytes > 0 && SegmentPrefixes<T>::sum(state, job, begin, count);
      if constexpr (has_sparse_entries<R>)
        summed = teams.shared_bytes > 0 && SparseEntries<T>::sum(state, work, begin, count);
      const bool too_long = summed ? left : terms.count > teams.longest;
      waiting = __ballot_sync(all_lanes, too_long && !left && member == 0);
      active = active && !too_long;
    }

    if (active && !summed) {
      const Offsets start = work.members.start(job, terms);
      if (teams.lookahead != 0) {
        const auto* ahead =
            static_cast<const typename R::Element*>(job.x) + start.x + teams.lookahead;
        asm volatile("prefetch.global.L2 [%0];" ::"l"(ahead));
      }
      add_run(state, work, epilogue, start, static_cast<int>(terms.count), terms.begin,
              {member, bits, 0, 1}, centre_of<R>(work, epilogue, terms));
    }
#pragma unroll 1
    for (int half = (1 << bits) / 2; half > 0; half /= 2)
      state.merge(from_lane_across(state, half));
    if (active && member == 0) work.finish(state, epilogue, output, terms);

    if (waiting == 0) return;
    slot = (threadIdx.x - lane + __ffs(waiting) - 1) >> teams.size_bits;
    waiting &= waiting - 1;
    bits = 5;
  }
}

template <class T>
TeamKernel team_kernel(const ReduceJob& job, int multiprocessors) {
  TeamKernel kernel{};
  visit_reducer<T>(job.op, [&]<Reducer R>(R) {
    static_assert(sizeof(R) % 8 == 0);
    kernel = {{reduce_in_blocks<R>},
              {Batch<R>::terms, resident_blocks<R> * TeamPlan::most_threads * multiprocessors,
               false, false, false, false, 0, 0},
              sizeof(R),
              R::can_doubt};
    // The statistics of pairs take long to compile, so one kernel serves all their shapes.
    if constexpr (!is_pair_sums<R>) {
      const Epilogue usual = as_usual<R>(job.epilogue);
      kernel.kernels[static_cast<int>(Seating::in_warps)] = reduce_in_warps<R>;
      kernel.facts.takes_warps = usual.type == job.epilogue.type && usual.form == job.epilogue.form;
    }
    using E = typename R::Element;
    if constexpr (std::is_floating_point_v<E> && R::inputs == 1) {
      kernel.kernels[static_cast<int>(Seating::few_terms)] = reduce_few_terms<R>;
      kernel.facts.takes_few_terms = kernel.facts.takes_warps;
    }
    if constexpr (Real<E> && std::is_same_v<R, GroupSumOf<Values, E>>) {
      kernel.kernels[static_cast<int>(Seating::wide_rows)] = reduce_wide_rows<E>;
      kernel.facts.takes_wide_rows = kernel.facts.takes_warps;
    }
    if constexpr (has_segment_prefixes<R>)
      kernel.facts.prefix_bytes = sizeof(typename SegmentPrefixes<E>::Row);
    if constexpr (has_sparse_entries<R>) kernel.facts.entry_bytes = SparseEntries<E>::thread_bytes;
    if constexpr (std::is_floating_point_v<E> && std::is_same_v<R, GroupSumOf<Products, E>>) {
      kernel.kernels[static_cast<int>(Seating::sparse_rows)] = multiply_sparse_rows<E>;
      kernel.facts.takes_sparse_rows = has_packed_rows<E>(job);
    }
  });
  return kernel;
}

}  // namespace truevec::detail::cuda
