#pragma once

// The memory that the calls on a context's main stream draw on.

#include <cstddef>
#include <vector>

#include "backends/cuda/runtime/graph_memory.hpp"

namespace truevec::detail::cuda {

enum class Fault { bad_index, overflow };

/// Its fixed memory is the scratch of the kernels for vectors, then counters, then a spare part.
/// Each graph has its own, so graphs may run beside each other and beside the context's calls.
class DeviceWorkspace {
 public:
  static constexpr std::size_t counter_bytes = 256 << 10;
  static constexpr std::size_t spare_bytes = 1 << 20;

  static constexpr std::size_t fixed_bytes(std::size_t scratch_bytes) {
    return scratch_bytes + counter_bytes + spare_bytes;
  }

  /// `fixed` is zeros on the device. Some virtual GPUs have no pools of memory.
  DeviceWorkspace(int device, CUcontext home, void* fixed, std::size_t scratch_bytes,
                  bool has_pools)
      : device_(device),
        home_(home),
        own_(fixed),
        scratch_bytes_(scratch_bytes),
        has_pools_(has_pools) {}
  DeviceWorkspace(const DeviceWorkspace&) = delete;
  DeviceWorkspace& operator=(const DeviceWorkspace&) = delete;
  ~DeviceWorkspace();

  /// Chooses the fixed memory of the next call, and returns its start.
  void* begin_call(cudaStream_t stream);

  /// Zeros, which each call leaves so.
  [[nodiscard]] void* counters() const { return static_cast<std::byte*>(fixed_) + scratch_bytes_; }
  /// For one call, so that a small one allocates nothing.
  [[nodiscard]] std::byte* spare() const {
    return static_cast<std::byte*>(counters()) + counter_bytes;
  }

  /// In the order of the stream, whose context must be current, as is its release.
  Allocation allocate(cudaStream_t stream, std::size_t bytes);

  /// Where a kernel writes 1 if it meets one.
  int* fault(Fault kind = Fault::bad_index);
  /// Throws if one has, since the last time. The stream must be idle.
  void throw_fault();

 private:
  int device_;
  CUcontext home_;
  void* own_;
  std::size_t scratch_bytes_;
  bool has_pools_;
  /// What this call uses.
  void* fixed_ = nullptr;
  /// The latest capture, and the fixed memory that its graph owns.
  std::optional<Capture> capture_;
  void* graphs_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  SharedMemory fault_;
};

/// The scratch arrays of one call. Take all of them before the first launch, so that a failure
/// leaves nothing half done.
class Arena {
 public:
  Arena(DeviceWorkspace& workspace, cudaStream_t stream) : workspace_(workspace), stream_(stream) {}

  template <class T>
  T* take(std::size_t count) {
    return static_cast<T*>(take_bytes(count * sizeof(T)));
  }

 private:
  void* take_bytes(std::size_t bytes);

  DeviceWorkspace& workspace_;
  cudaStream_t stream_;
  std::size_t spare_used_ = 0;
  std::vector<Allocation> allocations_;
};

}  // namespace truevec::detail::cuda
