#pragma once

// A quick first try at the commonest windows. A block sums its first window, and scans the rows
// that enter and leave to reach each of the others. The bounds stay true under subtraction, but a
// huge or infinite value keeps them wide to the end of the block. So what this leaves in doubt goes
// to the portable first pass, which subtracts nothing.

#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/reduce/balance.cuh"
#include "backends/cuda/reduce/rolling_plan.hpp"
#include "backends/cuda/runtime/pdl.cuh"
#include "backends/portable/window_job.hpp"

namespace truevec::detail::cuda {

/// The merged states of the threads before this one. Every thread must call it.
template <class State>
__device__ State merge_earlier_threads(State own) {
  __shared__ State of_warp[RollingPlan::threads / warp_size];
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const auto from_below = [&](int distance) {
    return shuffled(own, [=](unsigned word) { return __shfl_up_sync(all_lanes, word, distance); });
  };
#pragma unroll 1
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const State other = from_below(distance);
    if (lane >= distance) own.merge(other);
  }
  if (lane == warp_size - 1) of_warp[warp] = own;
  State before = from_below(1);
  if (lane == 0) before = {};
  __syncthreads();
#pragma unroll 1
  for (int earlier = 0; earlier < warp; ++earlier) before.merge(of_warp[earlier]);
  return before;
}

/// Block t sums tile t.
template <class T, int Sums>
__global__ void __launch_bounds__(RollingPlan::threads)
    sum_rolling_tiles(const T* x, Balance<T, Sums, Estimate>* tiles) {
  pdl_wait();
  x += std::int64_t{blockIdx.x} * RollingPlan::tile + threadIdx.x;
  T own[RollingPlan::run];
#pragma unroll
  for (int i = 0; i < RollingPlan::run; ++i) own[i] = x[i * RollingPlan::threads];
  Balance<T, Sums, Estimate> sum{};
#pragma unroll
  for (const T element : own) sum.template add<1>(element);
  merge_team<RollingPlan::threads>(sum);
  if (threadIdx.x == 0) tiles[blockIdx.x] = sum;
}

/// The rows of a block in shared memory. Window i loses `leaving[i]` and gains `entering[i]` to
/// become the next.
template <class T, int Sums>
struct RollingTile {
  static constexpr int run = RollingPlan::run;

  const ReduceJob& job;
  const RollingPlan& plan;
  const Balance<T, Sums, Estimate>* tiles;
  const T* leaving;
  const T* entering;
  /// It may be `leaving`.
  T* results;
  int windows;

  /// Rounds this thread's windows, and returns a bit for each in doubt. Every thread must call it.
  template <class Number>
  __device__ unsigned roll() const {
    const int own = threadIdx.x * run;
    const auto length = static_cast<int>(job.window_length);
    Balance<T, Sums, Number> sum =
        length <= 2 * run ? add_up<Number>(own, length) : scan<Number>(own);
    __syncthreads();
    BalanceRounder<T, Sums> rounder(job.epilogue, length);
    unsigned doubts = 0;
#pragma unroll 1
    for (int i = 0; i < run; ++i) {
      const T left = leaving[own + i];
      if (!rounder.round(sum, results[own + i]) && own + i < windows) doubts |= 1U << i;
      sum.template add<1>(entering[own + i]);
      sum.template add<-1>(left);
    }
    return doubts;
  }

 private:
  /// Each finds a thread's first window: a short one row by row, and any other from the block's.
  template <class Number>
  __device__ Balance<T, Sums, Number> add_up(int own, int length) const {
    Balance<T, Sums, Number> sum{};
#pragma unroll 1
    for (int at = own; at < own + length; ++at)
      sum.template add<1>(at < RollingPlan::tile ? leaving[at] : entering[at - length]);
    return sum;
  }

  template <class Number>
  __device__ Balance<T, Sums, Number> scan(int own) const {
    Balance<T, Sums, Number> sum{};
    Balance<T, Sums, Number> change{};
    const int in_first = ::min(::max(plan.rest - own, 0), run);
#pragma unroll 1
    for (int i = 0; i < in_first; ++i) sum.template add<1>(leaving[own + i]);
    change = sum;
#pragma unroll 3
    for (int i = in_first; i < run; ++i) change.template add<1>(leaving[own + i]);
    change.negate();
#pragma unroll 5
    for (int i = 0; i < run; ++i) change.template add<1>(entering[own + i]);
#pragma unroll 1
    for (int i = threadIdx.x; i < plan.tiles_in_window; i += RollingPlan::threads)
      sum.merge(tiles[blockIdx.x + i]);
    merge_team<RollingPlan::threads>(sum);
    sum.merge(merge_earlier_threads(change));
    return sum;
  }
};

template <class T, int Sums>
__global__ void __launch_bounds__(RollingPlan::threads, 6)
    roll(const __grid_constant__ WindowJob work, const __grid_constant__ RollingPlan plan,
         const Balance<T, Sums, Estimate>* tiles) {
  constexpr int threads = RollingPlan::threads;
  constexpr int run = RollingPlan::run;
  constexpr int tile = RollingPlan::tile;
  constexpr int masks = tile / WindowJob::mask_bits;
  static_assert(masks <= threads && masks * WindowJob::mask_bits == tile);
  // `float` is tried roughly first, and keeps its rows for a second try.
  constexpr bool narrow = std::is_same_v<T, float>;
  __shared__ T rows[narrow ? 3 : 2][tile];
  __shared__ unsigned doubts[masks];
  T* const results = rows[narrow ? 2 : 0];

  pdl_wait();
  const ReduceJob& job = work.job;
  const std::int64_t first = std::int64_t{blockIdx.x} * tile;
  const auto within_tile = [](std::int64_t count) {
    return static_cast<int>(count < tile ? count : tile);
  };
  const int windows = within_tile(job.groups - first);
  const int leaving = within_tile(job.inner.size - first);
  const int entering = within_tile(job.groups - 1 - first);
  const T* x = static_cast<const T*>(job.x) + first + threadIdx.x;
  const T* later = x + job.window_length;
#pragma unroll
  for (int i = 0; i < run; ++i) {
    const int at = i * threads + threadIdx.x;
    rows[0][at] = at < leaving ? x[i * threads] : T{};
    rows[1][at] = at < entering ? later[i * threads] : T{};
  }
  if (threadIdx.x < masks) doubts[threadIdx.x] = 0;
  __syncthreads();

  const RollingTile<T, Sums> block{job, plan, tiles, rows[0], rows[1], results, windows};
  bool settled = false;
  if constexpr (narrow) settled = __syncthreads_or(block.template roll<Interval>() != 0) == 0;
  if (!settled) {
    int at = threadIdx.x * run;
    for (unsigned own = block.template roll<Estimate>(); own != 0; own >>= 1, ++at)
      atomicOr(doubts + at / WindowJob::mask_bits, (own & 1) << at % WindowJob::mask_bits);
    __syncthreads();
  }

  T* out = static_cast<T*>(job.out) + first + threadIdx.x;
#pragma unroll
  for (int i = 0; i < run; ++i) {
    const int at = i * threads + threadIdx.x;
    if (at < windows) out[i * threads] = results[at];
  }
  if (threadIdx.x * WindowJob::mask_bits < windows) {
    work.doubts[std::int64_t{blockIdx.x} * masks + threadIdx.x] = doubts[threadIdx.x];
    if (doubts[threadIdx.x] != 0) raise_flag(&work.flags->any_left);
  }
}

template <class T, int Sums>
void launch_rolling(const Launch& launch, ItemRunner auto& items, const WindowJob& work,
                    const RollingPlan& plan) {
  auto* tiles = take<Balance<T, Sums, Estimate>>(items, plan.tiles);
  if (plan.tiles > 0) {
    launch_pdl(launch, sum_rolling_tiles<T, Sums>, {plan.tiles, RollingPlan::threads},
               static_cast<const T*>(work.job.x) + plan.rest, tiles);
  }
  launch_pdl(launch, roll<T, Sums>, {plan.blocks, RollingPlan::threads}, work, plan, tiles);
}

}  // namespace truevec::detail::cuda
