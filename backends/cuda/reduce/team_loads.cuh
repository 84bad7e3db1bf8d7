#pragma once

// One thread's share of one run of terms.

#include "backends/cuda/reduce/centre.cuh"
#include "backends/cuda/reduce/team_job.cuh"

namespace truevec::detail::cuda {

/// A thread is number `place` of 2^`bits` that share a run, in part `part` of `parts`.
struct Share {
  int place;
  int bits;
  int part;
  int parts;
};

/// From the first run of an output's terms.
template <Reducer R>
__device__ Centre<R> centre_of(const TeamJob& work, const Epilogue& epilogue,
                               const TermRange& terms) {
  const Axis& run = work.job.inner.axis[0];
  const auto* x = static_cast<const typename R::Element*>(work.job.x) + terms.base.x;
  const unsigned* rows = work.members.rows;
  return {epilogue, ::min(terms.count, run.extent), [&](std::int64_t i) {
            return x[(rows != nullptr ? rows[terms.begin + i] : terms.begin + i) * run.stride.x];
          }};
}

/// Loads the entries of a sparse matrix from number `place` on, which `x` points at, `step` apart.
template <Reducer R, class T>
__device__ void look_up(Batch<R>& batch, const TeamJob& work, const T* x, const T* y,
                        std::int64_t place, int step) {
  const Lookup& lookup = work.job.lookup;
  const Indices& columns = lookup.columns;
  const auto through = [&]<class Index>(const Index* indices) {
    return batch.template look_up<Index>(
        {x, work.job.inner.axis[0].stride.x * step}, {y, lookup.stride},
        {indices + place * columns.stride, columns.stride * step}, lookup);
  };
  if (columns.wide ? through(static_cast<const std::int64_t*>(columns.data))
                   : through(static_cast<const std::int32_t*>(columns.data)))
    *work.members.fault = 1;
}

/// Adds a thread's share of the `count` terms that start at `start`, which is place `begin` of any
/// list of rows or columns. Neighbouring threads take neighbouring packs, or else neighbouring
/// terms.
template <Reducer R, class Count>
__device__ void add_run(R& state, const TeamJob& work, const Epilogue& epilogue, Offsets start,
                        Count count, std::int64_t begin, Share share, const Centre<R>& centre) {
  using T = typename R::Element;
  constexpr int size = Batch<R>::size;
  constexpr bool takes_lookup = std::is_same_v<R, GroupSumOf<Products, T>>;
  const ReduceJob& job = work.job;
  const Offsets stride = job.inner.axis[0].stride;
  const T* x = static_cast<const T*>(job.x) + start.x;
  const T* y = R::inputs > 1 ? static_cast<const T*>(job.y) + start.y : x;
  const unsigned* rows = work.members.rows + begin;
  const bool packed = work.teams.loads == Loads::packs;
  const int apart = size << share.bits;
  const int round = Batch<R>::terms << share.bits;

  Count first = share.place;
  if (packed) {
    const int head = static_cast<int>(::min(count, Count((16 - misalignment(x)) % 16 / sizeof(T))));
    const int edges = head + static_cast<int>((count - head) & (size - 1));
    count -= edges - head;
    first = head + share.place * size;
#pragma unroll 1
    for (int edge = share.place; edge < edges && share.part == 0; edge += 1 << share.bits) {
      const Count at = edge < head ? edge : count + edge - head;
      if (centre.is_used()) {
        centre.add(state, x[at]);
      } else {
        state.template add<1>(x + at, y + at, 1, {start.out + at * stride.out, 1}, epilogue);
      }
    }
  }

#pragma unroll 1
  for (first += Count{share.part} * round; first < count; first += Count{share.parts} * round) {
    const int further = static_cast<int>(::min(count - first, Count{round}) - 1) >> share.bits;
    Batch<R> batch;
    batch.count = (packed ? further | (size - 1) : further) + 1;
    if (packed) {
      batch.load_packs(x + first, y + first, apart);
    } else if (work.teams.loads == Loads::strided) {
      batch.load_strided({x + first * stride.x, stride.x << share.bits},
                         {y + first * stride.y, stride.y << share.bits});
    } else if (!takes_lookup || work.teams.loads == Loads::gathered) {
      batch.gather({x, stride.x}, {y, stride.y}, {rows + first, 1 << share.bits});
    } else {
      look_up(batch, work, x + first * stride.x, y, begin + first, 1 << share.bits);
    }

    if (centre.is_used()) {
      centre.add(state, batch);
      continue;
    }
    const int step = packed ? 1 : 1 << share.bits;
    const auto index_of = [&](unsigned term) {
      return start.out + (first + term / size * apart + term % size * step) * stride.out;
    };
    if constexpr (std::is_same_v<R, GroupExtreme<T>>) {
      // Gathered rows come in no order.
      if (epilogue.wants_index() && work.teams.loads == Loads::gathered) {
        batch.for_each_pack([&](int k) {
          const T* xs = batch.x[k].element;
#pragma unroll
          for (int i = 0; i < size; ++i) {
            if (k * size + i < batch.count)
              state.template add<1>(xs + i, xs, 1, {rows[first + k * apart + i * step], 1},
                                    epilogue);
          }
        });
        continue;
      }
    }
    add_batch(state, batch, epilogue, index_of, step * stride.out);
  }
}

}  // namespace truevec::detail::cuda
