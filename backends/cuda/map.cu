// Every elementwise operation.

#include "backends/cuda/kernels.hpp"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/packs.cuh"
#include "backends/cuda/tuning.hpp"
#include "core/ops/map.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = tuning::map_threads;

__device__ std::int64_t thread_index() { return std::int64_t{blockIdx.x} * threads + threadIdx.x; }

/// Strided access is bound by memory sectors, and more elements for each thread gain nothing.
template <class Functor>
__global__ void map_strided(MapAt<Functor> at, std::int64_t size) {
  if (thread_index() < size) at(thread_index());
}

/// Packs are aligned on the output; inputs that are aligned otherwise are `Shifted`. The first
/// `pack_blocks` blocks do the packs, and one more does the edges, if there are any.
template <class Functor, bool Shifted, class T = typename Functor::Element>
__global__ void map_packed(MapAt<Functor> at, Packing<T> packing, int pack_blocks) {
  if (blockIdx.x == pack_blocks) {
    if (threadIdx.x < packing.edges) at(packing.edge_index(threadIdx.x));
    return;
  }
  const auto load = [](const T* data) {
    return Shifted ? load_shifted_pack(data) : load_pack(data);
  };
#pragma unroll 1
  for (auto pack = thread_index(); pack < packing.packs;
       pack += std::int64_t{pack_blocks} * threads) {
    const std::int64_t start = packing.pack_start(pack);
    const Pack<T> x = Functor::inputs > 0 ? load(at.in.xs.data + start) : Pack<T>{};
    const Pack<T> y = Functor::inputs > 1 ? load(at.in.ys.data + start) : Pack<T>{};
    Pack<T> result;
#pragma unroll
    for (int i = 0; i < result.size; ++i)
      result.element[i] = at.functor(x.element[i], y.element[i]);
    store_pack(at.out.data + start, result);
  }
}

template <class Functor>
void launch_packed(const Launch& launch, const MapAt<Functor>& at, const MapCall& call) {
  using T = typename Functor::Element;
  bool shifted = false;
  bool on_host = call.out.memory == Memory::host;
  for (int i = 0; i < Functor::inputs; ++i) {
    const RawView& input = i == 0 ? call.x : call.y;
    shifted = shifted || misalignment(input.data) != misalignment(call.out.data);
    on_host = on_host || input.memory == Memory::host;
  }
  const Packing<T> packing(at.out.data, call.out.size, shifted ? Pack<T>::size : 0);
  std::int64_t blocks = divide_up(packing.packs, threads);
  if (Functor::inputs == 0 && blocks > tuning::fill_blocks) blocks /= tuning::fill_packs;
  const auto pack_blocks = static_cast<int>(
      std::min<std::int64_t>(blocks, on_host ? tuning::host_map_blocks : INT_MAX - 1));
  launch_kernel(launch, shifted ? map_packed<Functor, true> : map_packed<Functor, false>,
                pack_blocks + (packing.edges > 0 ? 1 : 0), threads, at, packing, pack_blocks);
}

}  // namespace

void launch_map(const Launch& launch, const MapCall& call) {
  visit_map(call, [&]<class Functor>(Functor functor) {
    const MapAt at(functor, call);
    if (at.contiguous()) return launch_packed(launch, at, call);
    launch_kernel(launch, map_strided<Functor>, divide_up(call.out.size, threads), threads, at,
                  call.out.size);
  });
}

}  // namespace truevec::detail::cuda
