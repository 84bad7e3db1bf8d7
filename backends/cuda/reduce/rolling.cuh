#pragma once

// A quick first try at the commonest windows. A block sums its first window, and scans the rows
// that enter and leave to reach each of the others. The bounds stay true under subtraction, but a
// huge or infinite value keeps them wide to the end of the block. So what this leaves in doubt goes
// to the portable first pass, which subtracts nothing.

#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/reduce/rolling_plan.hpp"
#include "backends/cuda/runtime/pdl.cuh"
#include "backends/portable/window_job.hpp"
#include "core/ops/group_sums.hpp"

namespace truevec::detail::cuda {

/// The sum of some rows less that of others, with their squares if `Sums` is 2.
template <class T, int Sums>
struct Balance {
  Estimate sums[Sums];
  /// The NaNs, which are left out.
  int missing;

  template <int Sign>
  __device__ void add(T element) {
    const bool number = is_number(element);
    const double x = number ? element : T{};
    missing += number ? 0 : Sign;
    sums[0].add(Sign * x);
    if constexpr (Sums > 1 && Format<T>::has_exact_products) {
      sums[1].add(Sign * x * x);
    } else if constexpr (Sums > 1) {
      sums[1].add_product(Sign * x, x);
    }
  }

  __device__ void merge(const Balance& other) {
#pragma unroll
    for (int i = 0; i < Sums; ++i) sums[i].merge(other.sums[i]);
    missing += other.missing;
  }

  __device__ void negate() {
#pragma unroll
    for (Estimate& sum : sums) sum = {-sum.head, {-sum.tail.upper, -sum.tail.lower}};
    missing = -missing;
  }

  /// The reducers for `double` claim nothing of a sum that is not finite.
  __device__ bool finish(const Epilogue& epilogue, int terms, T* out) const {
    if constexpr (Sums == 1) {
      return GroupSum<Values, double>{{sums[0]}, terms - missing}.finish(epilogue, terms, out, 0);
    } else {
      return GroupMoments<double>{sums[0], sums[1], terms - missing, 1, 1}.finish(epilogue, terms,
                                                                                  out, 0);
    }
  }
};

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
    sum_rolling_tiles(const T* x, Balance<T, Sums>* tiles) {
  pdl_wait();
  x += std::int64_t{blockIdx.x} * RollingPlan::tile + threadIdx.x;
  T own[RollingPlan::run];
#pragma unroll
  for (int i = 0; i < RollingPlan::run; ++i) own[i] = x[i * RollingPlan::threads];
  Balance<T, Sums> sum{};
#pragma unroll
  for (const T element : own) sum.template add<1>(element);
  merge_team<RollingPlan::threads>(sum);
  if (threadIdx.x == 0) tiles[blockIdx.x] = sum;
}

template <class T, int Sums>
__global__ void __launch_bounds__(RollingPlan::threads)
    roll(const __grid_constant__ WindowJob work, RollingPlan plan, const Balance<T, Sums>* tiles) {
  using State = Balance<T, Sums>;
  constexpr int threads = RollingPlan::threads;
  constexpr int run = RollingPlan::run;
  constexpr int tile = RollingPlan::tile;
  constexpr int masks = tile / WindowJob::mask_bits;
  static_assert(masks <= threads && masks * WindowJob::mask_bits == tile);
  // Each result takes the place of the row that has just left.
  __shared__ T leaving[tile];
  __shared__ T entering[tile];
  __shared__ unsigned doubts[masks];

  pdl_wait();
  const ReduceJob& job = work.job;
  const std::int64_t first = std::int64_t{blockIdx.x} * tile;
  const auto length = static_cast<int>(job.window_length);
  const auto within_tile = [](std::int64_t count) {
    return static_cast<int>(count < tile ? count : tile);
  };
  const int windows = within_tile(job.groups - first);
  const int rows = within_tile(job.inner.size - first);
  const T* x = static_cast<const T*>(job.x) + first + threadIdx.x;
#pragma unroll
  for (int i = 0; i < run; ++i) {
    const int at = i * threads + threadIdx.x;
    leaving[at] = at < rows ? x[i * threads] : T{};
    entering[at] = first + at + 1 < job.groups ? x[i * threads + length] : T{};
  }
  if (threadIdx.x < masks) doubts[threadIdx.x] = 0;
  __syncthreads();

  const int own = threadIdx.x * run;
  State sum{};
  State change{};
#pragma unroll 3
  for (int i = 0; i < run; ++i) {
    change.template add<1>(leaving[own + i]);
    if (own + i + 1 == plan.rest) sum = change;
  }
  if (own + run <= plan.rest) sum = change;
  change.negate();
#pragma unroll 3
  for (int i = 0; i < run; ++i) change.template add<1>(entering[own + i]);
#pragma unroll 1
  for (int i = threadIdx.x; i < plan.tiles_in_window; i += threads)
    sum.merge(tiles[blockIdx.x + i]);
  merge_team<threads>(sum);
  sum.merge(merge_earlier_threads(change));

  Epilogue epilogue = job.epilogue;
  epilogue.form = Form::rounded;
  epilogue.type = type_of<T>;
  epilogue.size = sizeof(T);
  epilogue.onto = false;
#pragma unroll 1
  for (int at = own; at < own + run && at < windows; ++at) {
    const T left = leaving[at];
    if (!sum.finish(epilogue, length, leaving + at))
      atomicOr(doubts + at / WindowJob::mask_bits, 1U << at % WindowJob::mask_bits);
    sum.template add<1>(entering[at]);
    sum.template add<-1>(left);
  }
  __syncthreads();

  T* out = static_cast<T*>(job.out) + first;
#pragma unroll
  for (int i = 0; i < run; ++i) {
    const int at = i * threads + threadIdx.x;
    if (at < windows) out[at] = leaving[at];
  }
  if (threadIdx.x * WindowJob::mask_bits < windows) {
    work.doubts[std::int64_t{blockIdx.x} * masks + threadIdx.x] = doubts[threadIdx.x];
    if (doubts[threadIdx.x] != 0) raise_flag(&work.flags->any_left);
  }
}

template <class T, int Sums>
void launch_rolling(const Launch& launch, ItemRunner auto& items, const WindowJob& work,
                    const RollingPlan& plan) {
  auto* tiles = take<Balance<T, Sums>>(items, plan.tiles);
  if (plan.tiles > 0) {
    launch_pdl(launch, sum_rolling_tiles<T, Sums>, {plan.tiles, RollingPlan::threads},
               static_cast<const T*>(work.job.x) + plan.rest, tiles);
  }
  launch_pdl(launch, roll<T, Sums>, {plan.blocks, RollingPlan::threads}, work, plan, tiles);
}

}  // namespace truevec::detail::cuda
