#pragma once

// One thread's share of one run of terms.

#include "backends/cuda/cursor.cuh"
#include "backends/cuda/groups/team_job.cuh"
#include "backends/cuda/packs.cuh"
#include "core/groups/reducers.hpp"

namespace truevec::detail::cuda {

/// A thread is number `place` of 2^`bits` that share a run, in part `part` of `parts`.
struct Share {
  int place;
  int bits;
  int part;
  int parts;
};

/// The terms that a thread has in flight: 64 bytes in all, as for a whole vector.
template <GroupReducer R>
struct Batch {
  using T = typename R::Element;
  static constexpr int size = Pack<T>::size;
  static constexpr int packs = 4 / R::inputs;
  static constexpr int terms = packs * size;

  Pack<T> x[packs]{};
  Pack<T> y[R::inputs > 1 ? packs : 1]{};
  /// A bit for each term that belongs to the run.
  unsigned mask;

  __device__ bool reaches(int pack) const { return pack == 0 || mask >> pack * size != 0; }

  /// Aligned packs that stand `apart` elements apart. The run has `left` elements from the first.
  __device__ void load_packs(const T* xs, const T* ys, int apart, int left) {
    mask = 0;
#pragma unroll
    for (int k = 0; k < packs; ++k) {
      if (k > 0 && k * apart >= left) break;
      x[k] = load_pack(xs + k * apart);
      if constexpr (R::inputs > 1) y[k] = load_pack(ys + k * apart);
      mask |= ((1U << ::min(left - k * apart, size)) - 1) << k * size;
    }
  }

  /// The first `count` terms of two cursors.
  __device__ void load_strided(Cursor<const T> xs, Cursor<const T> ys, int count) {
    mask = ~0U >> (32 - count);
#pragma unroll
    for (int k = 0; k < packs; ++k) {
      if (!reaches(k)) break;
#pragma unroll
      for (int i = 0; i < size; ++i) {
        xs.take(x[k].element[i], mask >> (k * size + i) & 1);
        if constexpr (R::inputs > 1) ys.take(y[k].element[i], mask >> (k * size + i) & 1);
      }
    }
  }

  /// The terms that the first `count` of `rows` name.
  __device__ void gather(Cursor<const T> xs, Cursor<const T> ys, Cursor<const unsigned> rows,
                         int count) {
    mask = ~0U >> (32 - count);
#pragma unroll
    for (int k = 0; k < packs; ++k) {
      if (!reaches(k)) break;
      unsigned row[size]{};
#pragma unroll
      for (int i = 0; i < size; ++i) rows.take(row[i], mask >> (k * size + i) & 1);
#pragma unroll
      for (int i = 0; i < size; ++i) {
        if ((mask >> (k * size + i) & 1) == 0) continue;
        x[k].element[i] = xs[row[i]];
        if constexpr (R::inputs > 1) y[k].element[i] = ys[row[i]];
      }
    }
  }
};

/// Adds a thread's share of the `count` terms that start at `start`, or with `rows` of the rows
/// that they name. A thread takes whole packs where it can; elsewhere it takes single terms, and
/// neighbouring threads take neighbouring ones.
template <GroupReducer R>
__device__ void add_run(R& state, const TeamJob& work, Offsets start, std::int64_t count,
                        const unsigned* rows, Share share) {
  using T = typename R::Element;
  constexpr int size = Batch<R>::size;
  const GroupJob& job = work.job;
  const Offsets stride = job.inner.axis[0].stride;
  const T* x = static_cast<const T*>(job.x) + start.x;
  const T* y = static_cast<const T*>(job.y) + start.y;
  const bool packed =
      work.x_packs.hold(x, count) &&
      (R::inputs < 2 || (work.y_packs.hold(y, count) && misalignment(x) == misalignment(y)));
  const int apart = size << share.bits;
  const int round = Batch<R>::terms << share.bits;
  // The first pack starts on the boundary before the run.
  const int own =
      packed ? share.place * size - static_cast<int>(misalignment(x) / sizeof(T)) : share.place;

#pragma unroll 1
  for (std::int64_t first = own + std::int64_t{share.part} * round; first < count;
       first += std::int64_t{share.parts} * round) {
    const int left = static_cast<int>(::min(count - first, std::int64_t{round}));
    const int singles = ((left - 1) >> share.bits) + 1;
    Batch<R> batch;
    if (packed) {
      batch.load_packs(x + first, y + first, apart, left);
      if (first < 0) batch.mask &= ~0U << -static_cast<int>(first);
    } else if (rows == nullptr) {
      batch.load_strided({x + first * stride.x, stride.x << share.bits},
                         {y + first * stride.y, stride.y << share.bits}, singles);
    } else {
      batch.gather({x, stride.x}, {y, stride.y}, {rows + first, 1 << share.bits}, singles);
    }

    const int step = packed ? 1 : 1 << share.bits;
#pragma unroll
    for (int k = 0; k < Batch<R>::packs; ++k) {
      if (!batch.reaches(k)) break;
      const T* xs = batch.x[k].element;
      const unsigned mask = batch.mask >> k * size;
      const std::int64_t at = first + k * apart;
      if constexpr (std::is_same_v<R, GroupExtreme<T>>) {
        // Gathered rows come in no order.
        if (rows != nullptr && job.ending.wants_index()) {
#pragma unroll
          for (int i = 0; i < size; ++i) {
            if (mask >> i & 1)
              state.template add<1>(xs + i, xs, 1, {rows[at + i * step], 1}, job.ending);
          }
          continue;
        }
      }
      state.template add<size>(xs, R::inputs > 1 ? batch.y[k].element : xs, mask,
                               {start.out + at * stride.out, step * stride.out}, job.ending);
    }
  }
}

}  // namespace truevec::detail::cuda
