#pragma once

// One thread's share of one run of terms.

#include "backends/cuda/groups/team_job.cuh"
#include "backends/cuda/packs.cuh"
#include "core/groups/reducers.hpp"

namespace truevec::detail::cuda {

/// The packs of each input that a thread has in flight: 64 bytes in all, as for a whole vector.
template <GroupReducer R>
inline constexpr int packs_in_flight = 4 / R::inputs;

/// A thread is number `place` of `threads` that share a run, in part `part` of `parts`.
struct Share {
  int place;
  int threads;
  int part;
  int parts;
};

/// Adds a thread's share of the `count` terms that start at `start`, or with `rows` of the rows
/// that they name. A thread takes whole packs if the terms are packed; if not, a "pack" is terms
/// that stand `threads` apart, so that neighbouring threads read neighbouring terms.
template <GroupReducer R>
__device__ void add_run(R& state, const TeamJob& work, Offsets start, std::int64_t count,
                        const unsigned* rows, Share share) {
  using T = typename R::Element;
  constexpr int size = Pack<T>::size;
  constexpr int loads = packs_in_flight<R>;
  const GroupJob& job = work.job;
  const Offsets stride = job.inner.axis[0].stride;
  const T* x = static_cast<const T*>(job.x) + start.x;
  const T* y = static_cast<const T*>(job.y) + start.y;
  const bool packed = work.teams.packed;
  const int step = packed ? 1 : share.threads;
  const int apart = share.threads * size;
  // The first pack starts on the boundary before the run.
  const int own =
      packed ? share.place * size - static_cast<int>(misalignment(x) / sizeof(T)) : share.place;

  for (std::int64_t first = own + std::int64_t{share.part} * (loads * apart); first < count;
       first += std::int64_t{share.parts} * (loads * apart)) {
    const int left = static_cast<int>(::min(count - first, std::int64_t{loads * apart}));
    Pack<T> xs[loads];
    Pack<T> ys[loads];
    unsigned masks[loads];
    if (packed) {
      const bool y_packed = stride.y == 1 && misalignment(y + first) == 0;
#pragma unroll
      for (int k = 0; k < loads; ++k) {
        if (k > 0 && k * apart >= left) break;
        const std::int64_t at = first + k * apart;
        masks[k] = (1U << ::min(left - k * apart, size)) - 1;
        if (k == 0 && first < 0) masks[k] &= ~0U << -static_cast<int>(first);
        const auto load = [&](const T* data, std::int64_t data_stride, bool whole) {
          if (whole && masks[k] == (1U << size) - 1) return load_pack(data + at);
          Pack<T> pack{};
#pragma unroll
          for (int i = 0; i < size; ++i) {
            if (masks[k] >> i & 1) pack.element[i] = data[(at + i) * data_stride];
          }
          return pack;
        };
        xs[k] = load(x, 1, true);
        if (R::inputs > 1) ys[k] = load(y, stride.y, y_packed);
      }
    } else {
      Offsets at = stride * first;
      const Offsets next = stride * step;
#pragma unroll
      for (int k = 0; k < loads; ++k) {
        if (k > 0 && k * apart >= left) break;
        masks[k] = 0;
        xs[k] = ys[k] = {};
        std::int64_t x_at[size];
        std::int64_t y_at[size];
#pragma unroll
        for (int i = 0; i < size; ++i, at = at + next) {
          masks[k] |= (k * size + i) * step < left ? 1U << i : 0;
          x_at[i] = at.x;
          y_at[i] = at.y;
        }
        if (rows != nullptr) {
#pragma unroll
          for (int i = 0; i < size; ++i) {
            const unsigned row = masks[k] >> i & 1 ? rows[first + (k * size + i) * step] : 0;
            x_at[i] = row * stride.x;
            y_at[i] = row * stride.y;
          }
        }
#pragma unroll
        for (int i = 0; i < size; ++i) {
          if (masks[k] >> i & 1) {
            xs[k].element[i] = x[x_at[i]];
            if (R::inputs > 1) ys[k].element[i] = y[y_at[i]];
          }
        }
      }
    }

    if (work.teams.lookahead != 0) {
      const T* ahead = x + first * stride.x + work.teams.lookahead;
#pragma unroll 1
      for (int i = 0; i < left; i += packed ? apart : step) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(ahead + i * stride.x));
      }
    }

#pragma unroll
    for (int k = 0; k < loads; ++k) {
      if (k > 0 && k * apart >= left) break;
      const std::int64_t at = first + k * apart;
      if constexpr (std::is_same_v<R, GroupExtreme<T>>) {
        // Gathered rows come in no order.
        if (rows != nullptr && job.ending.wants_index()) {
#pragma unroll
          for (int i = 0; i < size; ++i) {
            if (masks[k] >> i & 1)
              state.template add<1>(xs[k].element + i, nullptr, 1, {rows[at + i * step], 1},
                                    job.ending);
          }
          continue;
        }
      }
      state.template add<size>(xs[k].element, (R::inputs > 1 ? ys : xs)[k].element, masks[k],
                               {start.out + at * stride.out, step * stride.out}, job.ending);
    }
  }
}

}  // namespace truevec::detail::cuda
