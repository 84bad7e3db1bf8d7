// Lines are cut into parts, one for each lane. In three stages it sums each part exactly, adds
// those up along each line, and walks each part again, rounding where a result is marked. The
// stages share one launch, which nearly always has nothing to do. Tasks are taken by ticket, so one
// that waits for an earlier stage waits only for blocks that have started.

#include "backends/cuda/exact_lanes.cuh"
#include "backends/cuda/scan/scan.cuh"

namespace truevec::detail::cuda {
namespace {

/// A part keeps a wide sum, of up to 1.1 kB.
constexpr std::int64_t least_part = 1024;
constexpr std::int64_t most_parts = 32768;

template <class Range>
__device__ void walk_part(ExactGroup<Range>& exact, const ScanJob& job, Offsets at,
                          std::int64_t left, bool rounds) {
  constexpr int batch = 8;
  const std::uint64_t mark = doubt_mark >> (64 - 8 * job.ending.size);
  for (unsigned turn = 1; left > 0; left -= batch, ++turn) {
    std::int64_t x_at[batch];
    std::int64_t out_at[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      x_at[i] = at.x + i * job.line.stride.x;
      out_at[i] = at.out + i * job.line.stride.out;
    }
    int count = static_cast<int>(::min(left, std::int64_t{batch}));
    AnyBatch<batch> x(job.type, job.x, x_at, count);
    AnyBatch<batch> results(job.ending.type, job.out, out_at, rounds ? count : 0);
#pragma unroll 1
    for (; count > 0; --count, at = at + job.line.stride) {
      exact.add(job.ending, x.pop(), 0);
      if (results.pop_bits() != mark) continue;
      // Finishing leaves the magnitude.
      exact.carry(Fold::values);
      const bool negative = exact.sum.word[WideSum<Range>::digits - 1] < 0;
      exact.finish(job.ending, job.out, at.out);
      if (negative) exact.sum.carry(-1);
    }
    if (turn % (1 << 24) == 0) exact.carry(Fold::values);
  }
}

template <class Range>
__global__ void __launch_bounds__(warp_size)
    redo_scan(const __grid_constant__ ScanJob job, std::int64_t parts, std::int64_t* states,
              ScanCounters* counters) {
  join_chain();
  if (counters->any_doubt == 0) return;
  constexpr int words = ExactGroup<Range>::words(Fold::values);
  ExactGroup<Range>& exact = exact_group_of<Range>(threadIdx.x, Fold::values);
  const std::int64_t lines = job.outer.size;
  const std::int64_t length = divide_up(job.line.extent, parts);
  const std::int64_t walks = divide_up(lines * parts, warp_size);
  const std::int64_t adding = parts > 1 ? walks : 0;
  const std::int64_t rounding = parts > 1 ? adding + divide_up(lines * words, warp_size) : 0;

  for (;;) {
    std::int64_t task = 0;
    if (threadIdx.x == 0) {
      task = static_cast<std::int64_t>(atomicAdd(&counters->tickets, 1));
      const std::uint64_t needed = task >= rounding ? rounding : task >= adding ? adding : 0;
      while (*static_cast<volatile unsigned long long*>(&counters->finished) < needed)
        __nanosleep(1000);
      __threadfence();
    }
    __syncthreads();
    task = __shfl_sync(all_lanes, task, 0);
    if (task >= rounding + walks) break;

    const bool rounds = task >= rounding;
    const std::int64_t item = (task - (rounds           ? rounding
                                       : task >= adding ? adding
                                                        : 0)) *
                                  warp_size +
                              threadIdx.x;
    if (!rounds && task >= adding) {
      constexpr int together = 16;
      std::int64_t sum = 0;
      for (std::int64_t first = 0; first < parts && item < lines * words; first += together) {
        std::int64_t own[together];
#pragma unroll
        for (int i = 0; i < together; ++i)
          own[i] = first + i < parts ? __ldcg(states + (first + i) * lines * words + item) : 0;
#pragma unroll
        for (int i = 0; i < together; sum += own[i++]) {
          if (first + i < parts) states[(first + i) * lines * words + item] = sum;
        }
      }
    } else if (item < lines * parts) {
      const std::int64_t first = item / lines * length;
      std::int64_t* state = states + item * words;
      for (int i = 0; i < words; ++i) exact.data()[i] = rounds && parts > 1 ? __ldcg(state + i) : 0;
      walk_part(exact, job, job.outer.at(item % lines) + job.line.stride * first,
                ::min(length, job.line.extent - first), rounds);
      if (!rounds) {
        exact.carry(Fold::values);
        for (int i = 0; i < words; ++i) state[i] = exact.data()[i];
      }
    }
    __syncthreads();
    if (threadIdx.x == 0 && !rounds) {
      __threadfence();
      atomicAdd(&counters->finished, 1);
    }
  }
  if (arrives_last(&counters->readers_done, gridDim.x) && threadIdx.x == 0) *counters = {};
}

void with_range(const ScanJob& job, const auto& work) {
  needs_double_range(job.type, job.ending) ? work(double{}) : work(float{});
}

}  // namespace

ScanRedo::ScanRedo(const Launch& launch, Arena& arena, const ScanJob& job)
    : launch_(launch),
      job_(job),
      parts_(std::max<std::int64_t>(
          std::min(job.line.extent / least_part, most_parts / job.outer.size), 1)) {
  with_range(job, [&]<class Range>(Range) {
    states_ = arena.take<std::int64_t>(
        parts_ > 1 ? parts_ * job.outer.size * ExactGroup<Range>::words(Fold::values) : 0);
  });
}

void ScanRedo::launch(ScanCounters* counters) const {
  with_range(job_, [&]<class Range>(Range) {
    launch_chained(
        launch_, redo_scan<Range>,
        exact_grid<Range>(launch_, Fold::values, divide_up(parts_ * job_.outer.size, warp_size)),
        job_, parts_, states_, counters);
  });
}

}  // namespace truevec::detail::cuda
