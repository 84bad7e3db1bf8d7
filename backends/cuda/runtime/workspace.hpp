#pragma once

// The memory that calls with many outputs draw on. They all run on a context's main stream.

#include <cstddef>
#include <vector>

#include "backends/cuda/runtime/binding.hpp"
#include "truevec/detail/allocation.hpp"

namespace truevec::detail::cuda {

/// Each part is made on first use, in a way that a graph capture allows.
class DeviceWorkspace {
 public:
  static constexpr std::size_t counter_bytes = 256 << 10;
  static constexpr std::size_t spare_bytes = 1 << 20;

  /// `fixed` is `counter_bytes + spare_bytes` of zeros on the device.
  DeviceWorkspace(int device, CUcontext home, void* fixed)
      : device_(device), home_(home), fixed_(static_cast<std::byte*>(fixed)) {}
  DeviceWorkspace(const DeviceWorkspace&) = delete;
  DeviceWorkspace& operator=(const DeviceWorkspace&) = delete;
  ~DeviceWorkspace();

  /// Zeros, which each call leaves so.
  [[nodiscard]] void* counters() const { return fixed_; }
  /// For one call, so that a small one allocates nothing.
  [[nodiscard]] std::byte* spare() const { return fixed_ + counter_bytes; }

  /// In the order of the stream, whose context must be current, as is its release.
  Allocation allocate(cudaStream_t stream, std::size_t bytes);

  /// Where a kernel writes 1 if it meets a bad index.
  int* fault();
  /// Whether one has, since the last time. The stream must be idle.
  bool take_fault();

 private:
  int device_;
  CUcontext home_;
  std::byte* fixed_;
  cudaMemPool_t pool_ = nullptr;
  int* fault_ = nullptr;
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
