#pragma once

// Short segments of uneven length would keep a warp waiting for its longest. So it shares out their
// elements instead, a chunk at a time, and makes prefix sums of those. A lane's segment is then a
// difference of two prefixes. That is sound only if no prefix was rounded, which nearly always
// holds for `float`s in one word, and for `double`s in two.

#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/reduce/batch.cuh"
#include "backends/cuda/reduce/members.cuh"

namespace truevec::detail::cuda {

template <Reducer R>
inline constexpr bool has_segment_prefixes =
    std::is_same_v<R, GroupSum<Values, float>> || std::is_same_v<R, GroupSum<Values, double>>;

template <class T>
class SegmentPrefixes {
  using R = GroupSum<Values, T>;
  using Sum = std::conditional_t<sizeof(T) == 4, Interval, Estimate>;
  using Kept = std::conditional_t<sizeof(T) == 4, double, double2>;
  static constexpr int each = Batch<R>::terms;
  static constexpr int chunk = warp_size * each;

 public:
  /// The prefixes within a lane's elements, and the sum before them. Their number is odd, so that
  /// lanes meet in no bank.
  struct Row {
    Kept within[each];
    Kept before;
  };

  /// Every lane must call it, with no terms if it has none. False, with no change to `state`, if
  /// the usual way is to be taken.
  __device__ static bool sum(R& state, const ReduceJob& job, int begin, int count) {
    if (__all_sync(all_lanes, count == __shfl_sync(all_lanes, count, 0))) return false;
    extern __shared__ double2 prefix_rows[];
    Row* rows = reinterpret_cast<Row*>(prefix_rows) + threadIdx.x / warp_size * warp_size;
    const auto* x = static_cast<const T*>(job.x);
    const int end = begin + count;
    Estimate total{};
    while (const unsigned waiting = __ballot_sync(all_lanes, begin < end)) {
      const auto [next, last] = waiting_terms(waiting, begin, end);
      const int first = next - static_cast<int>(misalignment(x + next) / sizeof(T));
      const int length = ::min(last - first, chunk);
      if (first < 0 || first + length + Batch<R>::size > job.inner.size) return false;
      if (!fill(rows, x + first, length)) return false;
      if (begin < end && begin >= first && begin < first + length) {
        const int stop = ::min(end, first + length);
        add(total, 1, rows, stop - first - 1);
        if (begin > first) add(total, -1, rows, begin - first - 1);
        begin = stop;
      }
    }
    state = {{total}, count};
    return true;
  }

 private:
  __device__ static double kept(const Interval& sum) { return sum.upper; }
  __device__ static double2 kept(const Estimate& sum) { return {sum.head, sum.tail.upper}; }
  __device__ static bool is_exact(const Interval& sum) { return sum.upper - sum.lower == 0; }
  __device__ static bool is_exact(const Estimate& sum) { return sum.is_exact(); }

  /// Bounds never draw closer, so those of a lane's last prefix vouch for all before it.
  __device__ static bool fill(Row* rows, const T* x, int length) {
    const int lane = threadIdx.x % warp_size;
    Batch<R> batch;
    batch.count = length - lane * each;
    if (batch.count > 0) batch.load_packs(x + lane * each, nullptr, Batch<R>::size);
    __syncwarp();
    Sum sum{};
#pragma unroll
    for (int i = 0; i < each; ++i) {
      sum.add(double{batch.x[i / batch.size].element[i % batch.size]});
      rows[lane].within[i] = kept(sum);
    }
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const Sum below = from_below(sum, distance);
      if (lane >= distance) sum.merge(below);
    }
    rows[(lane + 1) % warp_size].before = lane + 1 < warp_size ? kept(sum) : Kept{};
    __syncwarp();
    return __all_sync(all_lanes, is_exact(sum));
  }

  /// The prefix through this element of the chunk.
  __device__ static void add(Estimate& total, double sign, const Row* rows, unsigned element) {
    const Row& row = rows[element / each];
    const Kept parts[] = {row.before, row.within[element % each]};
#pragma unroll
    for (const Kept part : parts) {
      if constexpr (sizeof(T) == 4) {
        total.add(sign * part);
      } else {
        total.merge({sign * part.x, {sign * part.y, sign * part.y}});
      }
    }
  }
};

}  // namespace truevec::detail::cuda
