#pragma once

// The little of the CUDA runtime that the measuring code shares.

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace truevec::perf {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw std::runtime_error(std::string(action) + ": " + cudaGetErrorString(status));
}

inline cudaStream_t as_stream(void* stream) { return static_cast<cudaStream_t>(stream); }

inline void check_launch() { check(cudaGetLastError(), "launching a kernel"); }

inline void wait_for(cudaStream_t stream) {
  check(cudaStreamSynchronize(stream), "waiting for the GPU");
}

/// Queues a copy between any two kinds of memory.
inline void queue_copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
}

template <class T>
std::shared_ptr<T> allocate_device(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "allocating device memory");
  return {static_cast<T*>(memory), cudaFree};
}

inline constexpr unsigned block_threads = 256;

/// Enough blocks of `block_threads` for one thread per element.
inline unsigned blocks_for(std::size_t size) {
  return static_cast<unsigned>((size + block_threads - 1) / block_threads);
}

#ifdef __CUDACC__
__device__ inline std::size_t thread_index() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline std::size_t thread_count() { return std::size_t{gridDim.x} * blockDim.x; }
#endif

}  // namespace truevec::perf
