#include <cmath>
#include <numeric>
#include <vector>

#include "perf/harness/cuda.hpp"
#include "perf/report/recurrence.hpp"
#include "perf/report/teaching_kernels.hpp"

namespace truevec::perf {
namespace {

/// The threads of a warp are `per_thread` elements apart, so each load is a transaction.
__global__ void add_consecutive_kernel(const float* x, const float* y, float* out, std::size_t n) {
  const std::size_t per_thread = (n + thread_count() - 1) / thread_count();
  const std::size_t first = thread_index() * per_thread;
  const std::size_t end = first + per_thread < n ? first + per_thread : n;
  for (std::size_t i = first; i < end; ++i) out[i] = x[i] + y[i];
}

/// The threads of a warp are one element apart, so their loads coalesce.
__global__ void add_interleaved_kernel(const float* x, const float* y, float* out, std::size_t n) {
  for (std::size_t i = thread_index(); i < n; i += thread_count()) out[i] = x[i] + y[i];
}

__device__ float square(float value) { return value * value; }

__global__ void squares_kernel(const float* x, const float* y, float* squares, std::size_t n) {
  for (std::size_t i = thread_index(); i < n; i += thread_count()) squares[i] = square(x[i] - y[i]);
}

/// The sum of every thread's `value`. Each round halves the threads that add.
__device__ float block_sum(float value) {
  __shared__ float values[1024];
  values[threadIdx.x] = value;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) values[threadIdx.x] += values[threadIdx.x + half];
    __syncthreads();
  }
  return values[0];
}

__global__ void block_sums_kernel(const float* x, const float* y, float* sums, std::size_t n) {
  float total = 0;
  for (std::size_t i = thread_index(); i < n; i += thread_count()) total += square(x[i] - y[i]);
  total = block_sum(total);
  if (threadIdx.x == 0) sums[blockIdx.x] = total;
}

/// Blocks cannot wait for each other, so a second launch, of one block, adds their sums.
__global__ void root_of_sum_kernel(const float* sums, float* root, std::size_t n) {
  float total = 0;
  for (std::size_t i = threadIdx.x; i < n; i += blockDim.x) total += sums[i];
  total = block_sum(total);
  if (threadIdx.x == 0) *root = sqrtf(total);
}

template <class Step>
__global__ void for_each_kernel(std::size_t count, Step step) {
  if (thread_index() < count) step(thread_index());
}

/// Runs each step on a GPU thread of its own.
struct ForEachOnGpu {
  cudaStream_t stream;

  template <class Step>
  void operator()(std::size_t count, Step step) const {
    for_each_kernel<<<blocks_for(count), block_threads, 0, stream>>>(count, step);
    check_launch();
  }
};

using BinaryKernel = void (*)(const float*, const float*, float*, std::size_t);

void start(BinaryKernel kernel, Launch launch, cudaStream_t stream, const Operands& a, void* out) {
  kernel<<<launch.blocks, launch.threads, 0, stream>>>(static_cast<const float*>(a.x),
                                                       static_cast<const float*>(a.y),
                                                       static_cast<float*>(out), a.size);
  check_launch();
}

class CudaTeachingKernels : public TeachingKernels {
 public:
  explicit CudaTeachingKernels(cudaStream_t stream) : stream_(stream) {}

  Call add_consecutive(const Operands& a, Launch launch) override {
    return [=, this] { start(add_consecutive_kernel, launch, stream_, a, a.out); };
  }

  Call add_interleaved(const Operands& a, Launch launch) override {
    return [=, this] { start(add_interleaved_kernel, launch, stream_, a, a.out); };
  }

  Call distance_summed_on_host(const Operands& a, Launch launch) override {
    const auto squares = allocate_device<float>(a.size);
    std::vector<float> fetched(a.size);
    return [=, this]() mutable {
      start(squares_kernel, launch, stream_, a, squares.get());
      queue_copy(fetched.data(), squares.get(), a.size * sizeof(float), stream_);
      wait_for(stream_);
      *static_cast<float*>(a.out) =
          std::sqrt(std::accumulate(fetched.begin(), fetched.end(), 0.0F));
    };
  }

  Call distance_summed_on_gpu(const Operands& a, Launch launch) override {
    const auto sums = allocate_device<float>(launch.blocks);
    const auto root = allocate_device<float>(1);
    return [=, this] {
      start(block_sums_kernel, launch, stream_, a, sums.get());
      root_of_sum_kernel<<<1, block_threads, 0, stream_>>>(sums.get(), root.get(), launch.blocks);
      check_launch();
      queue_copy(a.out, root.get(), sizeof(float), stream_);
      wait_for(stream_);
    };
  }

  Call stencil(const Operands& a) override {
    return [=, this] { ForEachOnGpu{stream_}(a.size, Stencil{WordArrays(a)}); };
  }

  Call recurrence_on_one_thread(const Operands& a) override {
    return [=, this] { ForEachOnGpu{stream_}(1, WriteChunk{WordArrays(a), a.size, nullptr}); };
  }

  Call recurrence_as_scan(const Operands& a) override {
    static constexpr std::size_t chunk = 32;
    const auto scratch = allocate_device<State>(2 * (a.size / chunk));
    return
        [=, this] { scan_recurrence(WordArrays(a), chunk, scratch.get(), ForEachOnGpu{stream_}); };
  }

 private:
  cudaStream_t stream_;
};

}  // namespace

std::unique_ptr<TeachingKernels> make_teaching_kernels(void* stream) {
  return std::make_unique<CudaTeachingKernels>(static_cast<cudaStream_t>(stream));
}

}  // namespace truevec::perf
