#pragma once

// A sparse matrix times a vector, with a short row for each lane. Fetching the entries costs far
// more than adding them, so the warp shares out the fetching by entries, a chunk at a time, and
// leaves the factors in shared memory for the lanes that own them.

#include "backends/cuda/reduce/product_sum.cuh"
#include "backends/cuda/reduce/team_loads.cuh"

namespace truevec::detail::cuda {

template <Reducer R>
inline constexpr bool has_sparse_entries =
    std::is_same_v<R, GroupSum<Products, float>> || std::is_same_v<R, GroupSum<Products, double>>;

template <class T>
class SparseEntries {
  using R = GroupSum<Products, T>;
  using Pair = std::conditional_t<sizeof(T) == 4, float2, double2>;
  /// Of a chunk, for each lane.
  static constexpr int each = 8;
  /// The whole warp adds a row that has more of a chunk's entries.
  static constexpr int most_alone = 32;

 public:
  static constexpr std::size_t thread_bytes = (each + 1) * sizeof(Pair);

  /// Every lane must call it, with no terms if it has none. False, with no change to `state`, if
  /// the usual way is to be taken.
  __device__ static bool sum(R& state, const TeamJob& work, int begin, int count) {
    if (__all_sync(all_lanes, count <= each)) return false;
    const int lane = threadIdx.x % warp_size;
    const int end = begin + count;
    ProductSum<T> total{};
    while (const unsigned waiting = __ballot_sync(all_lanes, begin < end)) {
      const auto [first, last] = waiting_terms(waiting, begin, end);
      const int stop = ::min(last, first + each * warp_size);
      fetch(work, first, stop - first);
      const int own = begin >= first ? ::max(::min(end, stop) - begin, 0) : 0;
      add(total, begin - first, own > most_alone ? 0 : own, 0, 1);
      for (unsigned long_ones = __ballot_sync(all_lanes, own > most_alone); long_ones != 0;
           long_ones &= long_ones - 1) {
        const int owner = __ffs(long_ones) - 1;
        ProductSum<T> part{};
        add(part, __shfl_sync(all_lanes, begin, owner) - first, __shfl_sync(all_lanes, own, owner),
            lane, warp_size);
#pragma unroll
        for (int half = warp_size / 2; half > 0; half /= 2)
          part.merge(from_lane_across(part, half));
        if (lane == owner) total.merge(part);
      }
      begin += own;
    }
    // The usual way tells NaNs and infinities without the exact pass.
    const Estimate estimate = total.estimate();
    if (!__all_sync(all_lanes, is_finite(estimate.head))) return false;
    state = {{estimate}, count};
    return true;
  }

 private:
  /// With a gap after every 128 bytes, so that rows of equal length meet in few banks.
  __device__ static Pair& pair(unsigned entry) {
    extern __shared__ double2 sparse_pairs[];
    return reinterpret_cast<Pair*>(sparse_pairs)[threadIdx.x / warp_size * warp_size * (each + 1) +
                                                 entry + entry / (128 / sizeof(Pair))];
  }

  __device__ static void fetch(const TeamJob& work, int first, int length) {
    const ReduceJob& job = work.job;
    const int lane = threadIdx.x % warp_size;
    constexpr int terms = Batch<R>::terms;
    constexpr int size = Batch<R>::size;
    Batch<R> batches[each / terms];
#pragma unroll
    for (int i = 0; i < each; i += terms) {
      const int place = first + i * warp_size + lane;
      batches[i / terms].count = (first + length - place + warp_size - 1) / warp_size;
      look_up(batches[i / terms], work,
              static_cast<const T*>(job.x) + place * job.inner.axis[0].stride.x,
              static_cast<const T*>(job.y), place, warp_size);
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < each; ++i) {
      const Batch<R>& batch = batches[i / terms];
      pair(i * warp_size + lane) = {batch.x[i % terms / size].element[i % size],
                                    batch.y[i % terms / size].element[i % size]};
    }
    __syncwarp();
  }

  __device__ static void add(ProductSum<T>& sum, int first, int count, int place, int step) {
#pragma unroll 2
    for (int i = place; i < count; i += step) {
      const Pair factors = pair(first + i);
      sum.add(factors.x, factors.y);
    }
  }
};

}  // namespace truevec::detail::cuda
