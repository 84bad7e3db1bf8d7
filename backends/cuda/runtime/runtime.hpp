#pragma once

// The CUDA runtime layer: all of a backend but its kernels.

#include "backends/cuda/gpu.hpp"
#include "backends/cuda/runtime/devices.hpp"
#include "backends/cuda/runtime/status.hpp"
#include "backends/cuda/runtime/workspace.hpp"
#include "core/backend.hpp"

namespace truevec::detail::cuda {

/// Where a kernel is launched. The stream's CUDA context is current.
struct Launch : Gpu {
  cudaStream_t stream;
  /// Device memory that only this call's kernels use. It starts as zeros. A map has none.
  void* scratch;
  std::size_t scratch_bytes;
  /// For the main stream alone.
  DeviceWorkspace* workspace;
};

struct Kernels {
  const char* name;
  bool exact;
  std::size_t (*scratch_bytes)(int multiprocessors);
  void (*map)(const Launch& launch, const MapJob& job);
  void (*reduce)(const Launch& launch, const ReduceJob& job);
  void (*scan)(const Launch& launch, const ScanJob& job);
  /// Null where a product is a reduction like any other.
  void (*matmul)(const Launch& launch, const MatmulJob& product);
  /// Null without fused kernels.
  bool (*fuse)(const Launch& launch, const LayerJob& job) = nullptr;
  void (*train)(const Launch& launch, const TrainingJob& job) = nullptr;
  /// Returns whether it has a kernel for that step.
  bool (*step)(const Launch& launch, const StepJob& job) = nullptr;
};

/// Throws `no_device`. A test may have it do without pools of memory, as some GPUs must.
std::unique_ptr<Backend> create_backend(const Kernels& kernels, std::optional<int> device,
                                        const ContextOptions& options, bool may_use_pools = true);

template <const Kernels& Chosen>
BackendEntry entry_for() {
  return {Chosen.name, Chosen.exact, true, [] { return list_devices(Chosen.name); },
          [](std::optional<int> device, const ContextOptions& options) {
            return create_backend(Chosen, device, options);
          }};
}

}  // namespace truevec::detail::cuda
