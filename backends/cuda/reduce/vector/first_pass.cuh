#pragma once

// One thread's share of a reduction's input.

#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/primitives/packs.cuh"
#include "core/ops/reducer.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail::cuda {

/// The elements that a thread has in flight where they are not in packs.
constexpr int single_loads = 8;

/// Elements in arrays. Another kind of source has the same `Reduction`, `in` and `size`, but no
/// `packing`.
template <Reducer R>
struct Source {
  using Reduction = R;
  using T = typename R::Element;

  Inputs<R> in;
  std::int64_t size;
  /// No packs unless the inputs are contiguous and aligned alike.
  Packing<T> packing;

  explicit Source(const VectorReduce& call) : in(call), size(call.x.size) {
    const bool alike = R::inputs < 2 || misalignment(in.xs.data) == misalignment(in.ys.data);
    if (in.contiguous() && alike) packing = Packing<T>(in.xs.data, size);
  }
};

template <class From>
inline constexpr bool has_packs = requires(From source) {
  source.packing;
};

/// `Loads` packs of each input are in flight at once.
template <int Loads, Reducer R>
__device__ void add_packs(R& state, const Source<R>& source, int thread, int threads) {
  using T = typename R::Element;
  const Packing<T>& packing = source.packing;

  // Loaded first and added last, so that its latency hides behind the packs'.
  const bool has_edge = thread < packing.edges;
  const std::int64_t edge = has_edge ? packing.edge_index(thread) : 0;
  const T edge_x = has_edge ? source.in.x(edge) : T{};
  const T edge_y = has_edge ? source.in.y(edge) : T{};

  // A warp reads one run of memory, so its loads differ by constants.
  constexpr int apart = warp_size * Pack<T>::size;
  const int lane = thread % warp_size;
  const std::int64_t end = packing.pack_start(packing.packs);
  for (std::int64_t first = packing.pack_start((thread - lane) * Loads + lane); first < end;
       first += threads * (Loads * Pack<T>::size)) {
    const int left = static_cast<int>(::min(end - first, std::int64_t{Loads * apart}));
    Pack<T> x[Loads];
    Pack<T> y[Loads];
#pragma unroll
    for (int k = 0; k < Loads; ++k) {
      if (k > 0 && k * apart >= left) continue;
      x[k] = load_pack(source.in.xs.data + first + k * apart);
      y[k] = R::inputs > 1 ? load_pack(source.in.ys.data + first + k * apart) : x[k];
    }
#pragma unroll
    for (int k = 0; k < Loads; ++k) {
      if (k > 0 && k * apart >= left) break;
      add_all<Pack<T>::size>(state, x[k].element, y[k].element, first + k * apart, 1);
    }
  }
  if (has_edge) add_all<1>(state, &edge_x, &edge_y, edge, 1);
}

/// Calls `visit(x, y, first, count)` on batches of up to `Batch` elements, which
/// stand `threads` apart so that neighbouring threads read neighbouring elements.
template <int Batch, class From>
__device__ void for_each_batch(const From& source, int thread, int threads, const auto& visit) {
  using T = typename From::Reduction::Element;
  std::int64_t first = thread;
  if constexpr (!has_packs<From>) {
    // Behind a branch, each term would wait for its loads before the next began.
    for (; first + (Batch - 1) * threads < source.size; first += Batch * threads) {
      T x[Batch];
#pragma unroll
      for (int k = 0; k < Batch; ++k) x[k] = source.in.x(first + k * threads);
      visit(x, x, first, Batch);
    }
  }
  for (; first < source.size; first += Batch * threads) {
    T x[Batch]{};
    T y[Batch]{};
    int count = 0;
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      if (first + k * threads >= source.size) continue;
      x[k] = source.in.x(first + k * threads);
      y[k] = source.in.y(first + k * threads);
      ++count;
    }
    visit(x, y, first, count);
  }
}

template <int Loads, class From, class R = typename From::Reduction>
__device__ R first_pass(const From& source) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int threads = gridDim.x * blockDim.x;
  R state{};
  if constexpr (has_packs<From>) {
    if (source.packing.packs > 0) {
      add_packs<Loads>(state, source, thread, threads);
      return state;
    }
  }
  constexpr int batch = single_loads / R::inputs;
  for_each_batch<batch>(source, thread, threads, [&](auto& x, auto& y, auto first, int count) {
    if (count == batch) return add_all<batch>(state, x, y, first, threads);
#pragma unroll
    for (int k = 0; k < batch - 1; ++k) {
      if (k < count) add_all<1>(state, x + k, y + k, first + k * threads, 1);
    }
  });
  return state;
}

}  // namespace truevec::detail::cuda
