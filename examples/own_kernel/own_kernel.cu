// Our own kernels and truevec's calls take turns on our own stream, with one wait at the end.

#include <cuda_runtime.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <truevec/truevec.hpp>

namespace tv = truevec;

namespace {

__global__ void alternate(float* x, float even, float odd) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = i % 2 == 0 ? even : odd;
}

__global__ void divide(float* x, const float* divisor) {
  x[blockIdx.x * blockDim.x + threadIdx.x] /= *divisor;
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

float normalised_sum(cudaStream_t stream) {
  constexpr unsigned blocks = 8192;
  constexpr unsigned threads = 256;
  tv::Context ctx{"cuda", {.stream = stream}};
  tv::Buffer<float> x(ctx, blocks * threads);
  tv::Buffer<float> norm(ctx, 1);

  alternate<<<blocks, threads, 0, stream>>>(x.data(), 3, 4);
  check(cudaGetLastError());
  tv::norm(ctx, x, norm);  // queued behind our kernel; the result stays on the GPU
  divide<<<blocks, threads, 0, stream>>>(x.data(), norm.data());
  check(cudaGetLastError());
  return tv::sum(ctx, x);  // waits
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> owner(stream,
                                                                          cudaStreamDestroy);

  // 2^20 pairs (3, 4) have the norm 5 * 2^10, so the sum is 2^10 * (3/5 + 4/5).
  const float sum = normalised_sum(stream);
  std::cout << "sum " << sum << '\n';
  return sum == 1024 * (3.0f / 5 + 4.0f / 5) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "own_kernel: " << error.what() << '\n';
  return 2;
}
