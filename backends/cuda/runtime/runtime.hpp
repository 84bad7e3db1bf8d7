#pragma once

// The CUDA runtime layer: all of a backend but its kernels.

#include "backends/cuda/runtime/devices.hpp"
#include "backends/cuda/runtime/status.hpp"
#include "backends/cuda/runtime/workspace.hpp"
#include "core/backend.hpp"

namespace truevec::detail::cuda {

/// Where a kernel is launched. The stream's CUDA context is current.
struct Launch {
  cudaStream_t stream;
  /// Device memory that only this stream's kernels use. It starts as zeros.
  void* scratch;
  std::size_t scratch_bytes;
  int multiprocessors;
  int compute_major;
  /// Of a multiprocessor.
  int shared_bytes;
  /// For the main stream alone.
  DeviceWorkspace* workspace;

  /// The GPU keeps a kilobyte for each block, and a kernel's variables may take another.
  [[nodiscard]] int most_shared_bytes() const { return shared_bytes - 2048; }
};

struct Kernels {
  const char* name;
  bool exact;
  std::size_t (*scratch_bytes)(int multiprocessors);
  void (*map)(const Launch& launch, const MapCall& call);
  void (*reduce)(const Launch& launch, const ReduceCall& call);
  /// Null where the backend has none.
  void (*map_nd)(const Launch& launch, const MapJob& job) = nullptr;
  void (*reduce_groups)(const Launch& launch, const ReduceJob& job) = nullptr;
  void (*scan)(const Launch& launch, const ScanJob& job) = nullptr;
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
