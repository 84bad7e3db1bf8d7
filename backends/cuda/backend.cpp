// The hand-written CUDA backend: our kernels on the runtime layer.

#include "backends/cuda/kernels.hpp"
#include "backends/cuda/layers/layers.hpp"

namespace truevec::detail {

bool cuda::launch_layer(const Launch& launch, const LayerJob& job) {
  return std::visit([&](const auto* part) { return launch_fused(launch, *part); }, job);
}

BackendEntry cuda_backend() { return cuda::entry_for<cuda::own_kernels>(); }

}  // namespace truevec::detail
