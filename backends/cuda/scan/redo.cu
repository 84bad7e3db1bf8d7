// Lines are cut into parts, one for each thread. It sums each part exactly, adds those up within
// runs of parts and then over the runs, and walks each part of a marked stretch again, rounding
// where a result is marked. The stages share one launch, which nearly always has nothing to do.
// Tasks are taken by ticket, so one that waits for an earlier stage waits only for blocks that have
// started.

#include "backends/cuda/primitives/exact_lanes.cuh"
#include "backends/cuda/scan/scan.cuh"
#include "core/exact/running_sum.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 128;
/// A part keeps a sum of up to 600 bytes.
constexpr std::int64_t least_part = 256;
constexpr int run = 256;
constexpr int most_parts = run * run;

/// The sums of the parts, digit by digit. Those of different lines are neighbours.
struct States {
  std::int64_t* words;
  /// Of all lines in one part.
  std::int64_t width;

  __device__ std::int64_t* at(int part, std::int64_t word) const {
    return words + part * width + word;
  }

  /// Turns one word of the parts `first`, `first + step` and so on into its running sum.
  __device__ void add_up(std::int64_t word, int first, int step, int end) const {
    constexpr int together = 16;
    std::int64_t sum = 0;
    for (; first < end; first += together * step) {
      std::int64_t own[together];
#pragma unroll
      for (int i = 0; i < together; ++i)
        own[i] = first + i * step < end ? __ldcg(at(first + i * step, word)) : 0;
#pragma unroll
      for (int i = 0; i < together; ++i) {
        if (first + i * step < end) *at(first + i * step, word) = sum += own[i];
      }
    }
  }

  /// Once they are added up, the last part of a run holds all before it too.
  __device__ std::int64_t before(int part, std::int64_t word) const {
    return (part % run > 0 ? __ldcg(at(part - 1, word)) : 0) +
           (part >= run ? __ldcg(at(part / run * run - 1, word)) : 0);
  }
};

/// No result is marked after a term that is not finite.
template <class Range>
__device__ void walk_part(RunningSum<Range>& sum, const ScanJob& job, Offsets at, std::int64_t left,
                          bool rounds) {
  constexpr int batch = 8;
  const std::uint64_t mark = doubt_mark >> (64 - 8 * job.epilogue.size);
  // Terms wait in two words for as long as those hold them exactly, and no result needs them.
  Estimate waiting{};
  const auto catch_up = [&] {
    add_value(sum, waiting.head);
    add_value(sum, waiting.tail.lower);
    waiting = {};
  };
  for (; left > 0; left -= batch) {
    std::int64_t x_at[batch];
    std::int64_t out_at[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      x_at[i] = at.x + i * job.line.stride.x;
      out_at[i] = at.out + i * job.line.stride.out;
    }
    int count = static_cast<int>(::min(left, std::int64_t{batch}));
    AnyBatch<batch> x(job.type, job.x, x_at, count);
    AnyBatch<batch> results(job.epilogue.type, job.out, out_at, rounds ? count : 0);
    Estimate tried = waiting;
    x.for_each_real([&](double term) { tried.add(term); });
    if (tried.is_exact() && !results.has(mark)) {
      waiting = tried;
      at = at + job.line.stride * batch;
      continue;
    }
    catch_up();
#pragma unroll 1
    for (; count > 0; --count, at = at + job.line.stride) {
      if (const double term = x.pop().rounded; is_finite(term)) add_value(sum, term);
      if (results.pop_bits() != mark) continue;
      job.epilogue.store(
          job.out, at.out,
          sum.is_zero() ? 0 : nearest_bits(job.epilogue.type, sum.leading(), sum.is_negative()));
    }
  }
  catch_up();
}

/// Every thread must call it.
__device__ int last_marked(const ScanCounters& counters) {
  __shared__ int last;
  if (threadIdx.x == 0) last = 0;
  __syncthreads();
  int own = 0;
#pragma unroll
  for (int i = 0; i < ScanCounters::stretches; i += threads)
    own = counters.marked[i + threadIdx.x] ? i + threadIdx.x : own;
  atomicMax(&last, own);
  __syncthreads();
  return last;
}

enum Stage { summing, within_runs, over_runs, rounding, stages };

template <class Range>
__global__ void __launch_bounds__(threads, 4)
    redo_scan(const __grid_constant__ ScanJob job, int parts, std::int64_t* words,
              ScanCounters* counters, std::int64_t used_words) {
  constexpr int digits = RunningSum<Range>::digits;
  __shared__ std::int32_t room[digits][threads];
  __shared__ std::int64_t ticket;
  pdl_wait();
  for_each_item(used_words, [&](std::int64_t i) { counters->room()[i] = 0; });
  if (counters->any_doubt == 0) return;
  const int last_stretch = last_marked(*counters);
  const std::int64_t lines = job.outer.size;
  const std::int64_t length = divide_up(job.line.extent, parts);
  const States states{words, lines * digits};
  // Nothing follows the last part, so it needs no sum.
  const int summed = parts - 1;
  const auto items_in = [&](int stage) {
    return stage == summing       ? lines * summed
           : stage == within_runs ? states.width * divide_up(summed, run)
           : stage == over_runs   ? (summed > run ? states.width : 0)
                                  : lines * parts;
  };

  int stage = summing;
  for (std::int64_t first_task = 0;;) {
    if (threadIdx.x == 0) ticket = static_cast<std::int64_t>(atomicAdd(&counters->tickets, 1));
    __syncthreads();
    const std::int64_t task = ticket;
    for (; stage < stages && task >= first_task + divide_up(items_in(stage), threads); ++stage)
      first_task += divide_up(items_in(stage), threads);
    if (stage == stages) break;
    if (threadIdx.x == 0) {
      while (*static_cast<volatile unsigned long long*>(&counters->finished) <
             static_cast<std::uint64_t>(first_task))
        __nanosleep(1000);
      __threadfence();
    }
    __syncthreads();

    if (const std::int64_t item = (task - first_task) * threads + threadIdx.x;
        item < items_in(stage)) {
      if (stage == within_runs) {
        const int first = static_cast<int>(item / states.width) * run;
        states.add_up(item % states.width, first, 1, ::min(first + run, summed));
      } else if (stage == over_runs) {
        states.add_up(item, run - 1, run, summed);
      } else {
        const auto part = static_cast<int>(item / lines);
        const std::int64_t line = item % lines;
        const std::int64_t count = ::min(length, job.line.extent - part * length);
        const Stretches own(job, line * job.line.extent + part * length, count);
        bool needed = stage == summing && own.begin <= last_stretch;
        for (int i = own.begin; i < own.end; ++i) needed = needed || counters->marked[i];
        const Offsets start = job.outer.at(line);
        constexpr int shift = RunningSum<Range>::first_place - WideSum<double>::first_place;
        RunningSum<Range> sum(room[0] + threadIdx.x, threads, [&](int i) -> std::int64_t {
          if (stage != rounding || !needed) return 0;
          return states.before(part, line * digits + i) +
                 (job.carry != nullptr ? job.carry[start.y].exact.word[i + shift] : 0);
        });
        walk_part(sum, job, start + job.line.stride * (part * length), needed ? count : 0,
                  stage == rounding);
        for (int i = 0; i < digits && stage == summing; ++i)
          *states.at(part, line * digits + i) = sum.digit(i);
      }
    }
    __syncthreads();
    if (threadIdx.x == 0 && stage != rounding) {
      __threadfence();
      atomicAdd(&counters->finished, 1);
    }
  }
  if (!arrives_last(&counters->readers_done, gridDim.x)) return;
  for (unsigned i = threadIdx.x; i < sizeof(ScanCounters) / sizeof(uint4); i += threads)
    reinterpret_cast<uint4*>(counters)[i] = {};
}

}  // namespace

ScanRedo::ScanRedo(const Launch& launch, Arena& arena, const ScanJob& job)
    : launch_(launch),
      job_(job),
      parts_(static_cast<int>(std::max<std::int64_t>(
          std::min(job.line.extent / least_part, most_parts / job.outer.size), 1))) {
  visit_range(job.type, job.epilogue, [&]<class Range>(Range) {
    states_ = arena.take<std::int64_t>((parts_ - 1) * job.outer.size * RunningSum<Range>::digits);
  });
}

void ScanRedo::launch(ScanCounters* counters, std::int64_t used_words) const {
  const std::int64_t blocks = std::min<std::int64_t>(divide_up(parts_ * job_.outer.size, threads),
                                                     4 * launch_.multiprocessors);
  visit_range(job_.type, job_.epilogue, [&]<class Range>(Range) {
    launch_pdl(launch_, redo_scan<Range>, {blocks, threads}, job_, parts_, states_, counters,
               used_words);
  });
}

}  // namespace truevec::detail::cuda
