#pragma once

// The terms that a thread has in flight, and how they reach it.

#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/primitives/packs.cuh"
#include "core/ops/reducers.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail::cuda {

/// 64 bytes in all, as for a whole vector. The first `count` terms are there, and the rest are 0.
template <Reducer R>
struct Batch {
  using T = typename R::Element;
  static constexpr int size = Pack<T>::size;
  static constexpr int packs = 4 / R::inputs;
  static constexpr int terms = packs * size;

  Pack<T> x[packs]{};
  Pack<T> y[packs]{};
  int count;

  /// Calls `visit(k)` for each pack that holds terms.
  template <class Visit>
  __device__ void for_each_pack(const Visit& visit) const {
#pragma unroll
    for (int k = 0; k < packs; ++k) {
      if (k > 0 && k * size >= count) break;
      visit(k);
    }
  }

  /// Calls `visit(x, y)` for each element of those packs.
  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
    for_each_pack([&](int k) {
#pragma unroll
      for (int i = 0; i < size; ++i) visit(x[k].element[i], y[k].element[i]);
    });
  }

  /// Aligned packs that stand `apart` elements apart.
  __device__ void load_packs(const T* xs, const T* ys, int apart) {
    for_each_pack([&](int k) {
      x[k] = load_pack(xs + k * apart);
      if constexpr (R::inputs > 1) y[k] = load_pack(ys + k * apart);
    });
  }

  __device__ void load_strided(Cursor<const T> xs, Cursor<const T> ys) {
    const auto take = [&](int k, int present) {
#pragma unroll
      for (int i = 0; i < size; ++i) {
        xs.take(x[k].element[i], k * size + i < present);
        if constexpr (R::inputs > 1) ys.take(y[k].element[i], k * size + i < present);
      }
    };
    if (count < terms) return for_each_pack([&](int k) { take(k, count); });
#pragma unroll
    for (int k = 0; k < packs; ++k) take(k, terms);
  }

  /// With y from the rows that `columns` name. Returns whether `lookup` refuses any.
  template <class Index>
  __device__ bool look_up(Cursor<const T> xs, Cursor<const T> ys, Cursor<const Index> columns,
                          const Lookup& lookup) {
    Index column[terms]{};
    bool refused = false;
    for_each_pack([&](int k) {
#pragma unroll
      for (int i = 0; i < size; ++i) {
        columns.take(column[k * size + i], k * size + i < count);
        xs.take(x[k].element[i], k * size + i < count);
      }
    });
    for_each_pack([&](int k) {
#pragma unroll
      for (int i = 0; i < size; ++i) {
        const auto row = static_cast<std::uint64_t>(column[k * size + i]);
        const bool known = row < static_cast<std::uint64_t>(lookup.rows);
        refused = refused || !known;
        if (known && k * size + i < count) y[k].element[i] = ys[row];
      }
    });
    return refused;
  }

  /// The terms that `rows` name.
  __device__ void gather(Cursor<const T> xs, Cursor<const T> ys, Cursor<const unsigned> rows) {
    unsigned row[terms]{};
    for_each_pack([&](int k) {
#pragma unroll
      for (int i = k * size; i < (k + 1) * size; ++i) rows.take(row[i], i < count);
    });
    for_each_pack([&](int k) {
#pragma unroll
      for (int i = 0; i < size; ++i) {
        if (k * size + i >= count) continue;
        x[k].element[i] = xs[row[k * size + i]];
        if constexpr (R::inputs > 1) y[k].element[i] = ys[row[k * size + i]];
      }
    });
  }
};

}  // namespace truevec::detail::cuda
