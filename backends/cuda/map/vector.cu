// Elementwise arithmetic along one axis.
//
// On small arrays, a kernel's time includes fetching its code and its arguments. So these take few
// arguments, ready to use and the most urgent first: only 48 bytes share the first cache line.

#include "backends/cuda/kernels.hpp"
#include "backends/cuda/map/families.hpp"
#include "backends/cuda/map/plan.hpp"
#include "backends/cuda/primitives/packs.cuh"
#include "backends/cuda/runtime/launch.cuh"
#include "backends/cuda/tuning.hpp"
#include "core/ops/map.hpp"

namespace truevec::detail::cuda {
namespace {

template <class Functor>
constexpr int threads = tuning::map_threads(Functor::inputs);

template <class Functor>
__device__ std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * threads<Functor> + threadIdx.x;
}

template <class Functor>
struct Arrays {
  using T = typename Functor::Element;

  const T* x;
  const T* y;
  T* out;

  /// From element `first` on. An input that the functor does not take is never read.
  Arrays(const VectorMap& call, int first)
      : x(Functor::inputs > 0 ? static_cast<const T*>(call.x.data) + first : nullptr),
        y(Functor::inputs > 1 ? static_cast<const T*>(call.y.data) + first : nullptr),
        out(static_cast<T*>(call.out.data) + first) {}

  __device__ void map(Functor functor, std::int64_t x_at, std::int64_t y_at,
                      std::int64_t out_at) const {
    out[out_at] = functor(Functor::inputs > 0 ? x[x_at] : T{}, Functor::inputs > 1 ? y[y_at] : T{});
  }
};

/// Strided access is bound by memory sectors, and more elements for each thread gain nothing.
template <class Functor, class Index>
__global__ void map_strided(Arrays<Functor> arrays, Index size, Index x_stride, Index y_stride,
                            Index out_stride, Functor functor) {
  using Count = std::make_unsigned_t<Index>;
  const Count thread = Count{blockIdx.x} * threads<Functor> + threadIdx.x;
  if (thread >= static_cast<Count>(size)) return;
  const std::int64_t i = static_cast<Index>(thread);
  arrays.map(functor, i * x_stride, i * y_stride, i * out_stride);
}

/// `arrays` start at the first pack. Packs are aligned on the output; inputs that are aligned
/// otherwise are `Shifted`. The first threads do the packs, and those from `stride` on the edges.
template <class Functor, int Bytes, bool Shifted, class T = typename Functor::Element>
__global__ void map_packed(Arrays<Functor> arrays, std::int64_t stride, Functor functor,
                           Packing<T, Bytes> packing) {
  using Values = Pack<T, Bytes>;
  const auto load = [](const T* data) {
    if constexpr (Shifted) {
      return load_shifted_pack(data);
    } else {
      return load_pack<Bytes>(data);
    }
  };
  if (std::int64_t pack = thread_index<Functor>(); pack < stride) {
#pragma unroll 1
    do {
      const std::int64_t start = pack * Values::size;
      const Values x = Functor::inputs > 0 ? load(arrays.x + start) : Values{};
      const Values y = Functor::inputs > 1 ? load(arrays.y + start) : Values{};
      Values result;
#pragma unroll
      for (int i = 0; i < Values::size; ++i)
        result.element[i] = functor(x.element[i], y.element[i]);
      store_pack(arrays.out + start, result);
      pack += stride;
    } while (Bytes == 16 && pack < packing.packs);  // Narrow packs never outnumber the threads.
  }
  // With `else`, nvcc would put this code first, and every thread would jump over it.
  const auto edge = static_cast<std::uint64_t>(thread_index<Functor>() - stride);
  if (edge < static_cast<unsigned>(packing.edges)) {
    const std::int64_t i = packing.edge_index(static_cast<int>(edge)) - packing.head;
    arrays.map(functor, i, i, i);
  }
}

template <class Index, class Functor>
void launch_strided(const Launch& launch, Functor functor, const VectorMap& call) {
  launch_kernel(launch, map_strided<Functor, Index>, divide_up(call.out.size, threads<Functor>),
                threads<Functor>, {call, 0}, call.out.size, call.x.stride, call.y.stride,
                call.out.stride, functor);
}

template <int Bytes, bool Shifted, class Functor>
void launch_packed(const Launch& launch, Functor functor, const VectorMap& call,
                   std::int64_t most_blocks) {
  using T = typename Functor::Element;
  const Packing<T, Bytes> packing(static_cast<const T*>(call.out.data), call.out.size,
                                  Shifted ? Pack<T>::size : 0);
  const std::int64_t stride = std::min(packing.packs, most_blocks * threads<Functor>);
  launch_kernel(launch, map_packed<Functor, Bytes, Shifted>,
                divide_up(stride + packing.edges, threads<Functor>), threads<Functor>,
                {call, packing.head}, stride, functor, packing);
}

}  // namespace

void launch_map(const Launch& launch, const MapJob& job) {
  if (facts(job.op).is_random()) return launch_draw(launch, job);
  const std::optional<VectorMap> call = as_vector(job);
  if (!call) return launch_map_tiles(launch, job);
  if (facts(job.op).is_function()) return launch_function(launch, *call);
  const VectorMapPlan plan = plan_map(*call, job.over_link);
  visit_map(*call, [&](auto functor) {
    if (plan.pack_bytes == 0)
      return plan.wide ? launch_strided<std::int64_t>(launch, functor, *call)
                       : launch_strided<std::int32_t>(launch, functor, *call);
    if (plan.shifted) return launch_packed<16, true>(launch, functor, *call, plan.most_blocks);
    plan.pack_bytes == 16 ? launch_packed<16, false>(launch, functor, *call, plan.most_blocks)
                          : launch_packed<8, false>(launch, functor, *call, plan.most_blocks);
  });
}

}  // namespace truevec::detail::cuda
