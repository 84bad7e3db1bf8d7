#pragma once

// The CUDA runtime, as a program that uses the library beside its own CUDA code would call it.

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <type_traits>

namespace test {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Handle, cudaError_t (*Release)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>,
                              std::integral_constant<decltype(Release), Release>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;

/// Lower numbers come first, and one out of range is clamped.
inline Stream make_stream(int priority = 0) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
  return Stream(stream);
}

}  // namespace test
