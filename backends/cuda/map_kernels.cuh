#pragma once

#include "backends/cuda/launch.cuh"
#include "backends/cuda/packs.cuh"
#include "core/ops/strided.hpp"

namespace truevec::detail::cuda {

/// Strided access is bound by memory sectors, and more elements for each thread gain nothing.
template <class Functor>
__global__ void map_strided(MapAt<Functor> at, std::int64_t size) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < size) at(index);
}

/// Each thread does `Packs` packs, aligned on the output. One more block does the edges, if any.
template <class Functor, int Packs, bool Shifted, class T = typename Functor::Element>
__global__ void map_packed(MapAt<Functor> at, Packing<T> packing) {
  const std::int64_t block_start = std::int64_t{blockIdx.x} * (blockDim.x * Packs);
  if (block_start >= packing.packs) {
    if (threadIdx.x < packing.edges) at(packing.edge_index(threadIdx.x));
    return;
  }
  const std::int64_t first = block_start + threadIdx.x;
  if (first >= packing.packs) return;

  const auto load = [](const T* data) {
    return Shifted ? load_shifted_pack(data) : load_pack(data);
  };
  Pack<T> x[Packs]{};
  Pack<T> y[Packs]{};
#pragma unroll
  for (int k = 0; k < Packs; ++k) {
    // Loading the first pack again, in place of one past the end, keeps all loads in one batch.
    const std::int64_t pack = first + k * blockDim.x;
    const std::int64_t start = packing.pack_start(pack < packing.packs ? pack : first);
    if constexpr (Functor::inputs > 0) x[k] = load(at.in.xs.data + start);
    if constexpr (Functor::inputs > 1) y[k] = load(at.in.ys.data + start);
  }
#pragma unroll
  for (int k = 0; k < Packs; ++k) {
    Pack<T> result;
#pragma unroll
    for (int i = 0; i < result.size; ++i) {
      result.element[i] = at.functor(x[k].element[i], y[k].element[i]);
    }
    const std::int64_t pack = first + k * blockDim.x;
    if (pack < packing.packs) store_pack(at.out.data + packing.pack_start(pack), result);
  }
}

/// For contiguous arrays, and at least 128 threads.
template <int Packs, class Functor>
void launch_packed(const Launch& launch, const MapAt<Functor>& at, std::int64_t size, int threads) {
  using T = typename Functor::Element;
  const unsigned phase = misalignment(at.out.data);
  const bool shifted = (Functor::inputs > 0 && misalignment(at.in.xs.data) != phase) ||
                       (Functor::inputs > 1 && misalignment(at.in.ys.data) != phase);
  const Packing<T> packing(at.out.data, size, shifted ? Pack<T>::size : 0);
  launch_kernel(launch,
                shifted ? map_packed<Functor, Packs, true> : map_packed<Functor, Packs, false>,
                divide_up(packing.packs, threads * Packs) + (packing.edges > 0 ? 1 : 0), threads,
                at, packing);
}

}  // namespace truevec::detail::cuda
