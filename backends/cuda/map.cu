#include "backends/cuda/kernels.hpp"
#include "backends/cuda/map_kernels.cuh"
#include "backends/cuda/tuning.hpp"
#include "core/ops/map.hpp"

namespace truevec::detail::cuda {

void launch_map(const Launch& launch, const MapCall& call) {
  const auto size = static_cast<std::int64_t>(call.out.size);
  visit_map(call, [&]<class Functor>(Functor functor) {
    const MapAt at(functor, call);
    if (at.contiguous()) {
      launch_packed<tuning::map_packs[Functor::inputs]>(launch, at, size, tuning::map_threads);
    } else {
      launch_kernel(launch, map_strided<Functor>, divide_up(size, tuning::strided_threads),
                    tuning::strided_threads, at, size);
    }
  });
}

}  // namespace truevec::detail::cuda
