#pragma once

// Outputs of a tile that are still in doubt, each summed again in two words by a team of its block.

#include "backends/cuda/matmul/matmul.cuh"
#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/primitives/cursor.cuh"
#include "core/ops/formulas.hpp"

namespace truevec::detail::cuda {

/// Output 32 i + j of a tile has its narrow line i and its wide line j.
struct DirectTile {
  __device__ DirectTile(const MatmulJob& product, const DirectPlan& plan, unsigned number)
      : wide(plan.wide) {
    const auto along_narrow = static_cast<unsigned>(plan.tiles_along(product, false));
    const auto along_wide = static_cast<unsigned>(plan.tiles_along(product, true));
    batch = number / along_narrow / along_wide;
    first_wide = number / along_narrow % along_wide * 32;
    first_narrow = number % along_narrow * plan.lines;
  }

  __device__ unsigned line(int side, int output) const {
    return side == wide ? first_wide + output % 32 : first_narrow + output / 32;
  }

  __device__ bool has(const MatmulJob& product, int output) const {
    return line(0, output) < product.factor[0].lines && line(1, output) < product.factor[1].lines;
  }

  /// A bit for each output of the thread's narrow line: those in doubt if `listed`, or all.
  __device__ unsigned marks(const MatmulJob& product, const DirectJob& job, bool listed) const {
    if (threadIdx.x >= job.plan.lines || !has(product, 32 * threadIdx.x)) return 0;
    if (listed) return job.doubts.word(product, batch, first_narrow + threadIdx.x, first_wide);
    const std::int64_t left = product.factor[wide].lines - first_wide;
    return left < 32 ? (1U << left) - 1 : ~0U;
  }

  /// Its number among the job's outputs.
  __device__ std::int64_t number(const MatmulJob& product, int output) const {
    return (batch * product.factor[0].lines + line(0, output)) * product.factor[1].lines +
           line(1, output);
  }

  int wide;
  unsigned batch;
  unsigned first_wide;
  unsigned first_narrow;
};

struct RetrySum {
  Estimate finite;
  /// Of the terms with an operand that is not.
  double special;

  __device__ void merge(const RetrySum& other) {
    finite.merge(other.finite);
    special += other.special;
  }
};

/// Terms `first`, `first + step` and so on.
template <class T, class Terms>
__device__ RetrySum sum_again(const ReduceJob& job, Offsets at, int first, int step) {
  constexpr int batch = 16;
  const Offsets stride = job.inner.axis[0].stride;
  Cursor<const T> xs(static_cast<const T*>(job.x) + at.x + first * stride.x, step * stride.x);
  Cursor<const T> ys(static_cast<const T*>(job.y) + at.y + first * stride.y, step * stride.y);
  RetrySum sum{};
  for (int left = static_cast<int>(job.inner.size) - first; left > 0; left -= batch * step) {
    T x[batch]{};
    T y[batch]{};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      xs.take(x[i], i * step < left);
      ys.take(y[i], i * step < left);
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) Terms::estimate(sum.finite, widen(x[i]), widen(y[i]));
    if (is_finite(sum.finite.head)) continue;
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const double a = widen(x[i]);
      const double b = widen(y[i]);
      if (!is_finite(a) || !is_finite(b)) sum.special += Terms::term(a, b);
    }
  }
  return sum;
}

/// Writes what that settles, and files the rest in `left`. Every thread must call it.
template <class T, class Terms>
__device__ __noinline__ void retry(const MatmulJob& product, DirectTile tile,
                                   const std::uint16_t* outputs, int count, const Worklist& left) {
  constexpr int threads = DirectPlan::threads;
  const ReduceJob& job = product.job;
  const Epilogue& epilogue = job.epilogue;
  if (product.terms > most_retried_terms) {
    for (int i = threadIdx.x; i < count; i += threads)
      left.push(tile.number(product, outputs[i]), product.terms);
    return;
  }
  int team = threads;
  while (team > 1 && (team * 8 > product.terms || (team > 8 && count * team > threads))) team /= 2;
  for (int first = 0; first < count; first += threads / team) {
    const int own = first + threadIdx.x / team;
    const std::int64_t number = tile.number(product, outputs[::min(own, count - 1)]);
    const Offsets at = job.outer.at(number);
    RetrySum sum =
        own < count ? sum_again<T, Terms>(job, at, threadIdx.x % team, team) : RetrySum{};
    merge_team<threads>(sum, team);
    if (own >= count || threadIdx.x % team != 0) continue;
    if (epilogue.onto) {
      const double old = epilogue.load_real(job.out, at.out);
      sum.merge(is_finite(old) ? RetrySum{{old, {}}, 0} : RetrySum{{}, old});
    }
    const bool to_odd = !epilogue.is_fine() && !epilogue.takes_root();
    std::uint64_t bits = epilogue.non_finite(sum.special);
    if (sum.special != 0 || epilogue.round(to_odd ? sum.finite.to_odd() : sum.finite, bits)) {
      epilogue.store(job.out, at.out, bits);
    } else {
      left.push(number, product.terms);
    }
  }
}

}  // namespace truevec::detail::cuda
