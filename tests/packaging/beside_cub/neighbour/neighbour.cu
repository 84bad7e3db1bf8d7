#include <cub/device/device_reduce.cuh>

/// Sums on the default stream, and waits. All three pointers are device memory.
bool cub_sum(const float* x, int size, float* out, void* scratch, std::size_t bytes) {
  return cub::DeviceReduce::Sum(scratch, bytes, x, out, size) == cudaSuccess &&
         cudaDeviceSynchronize() == cudaSuccess;
}
