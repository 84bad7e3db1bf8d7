#include <chrono>
#include <new>

#include "tests/cuda/spinner.hpp"

namespace test {

/// In pinned memory, where both sides see it.
struct Spinner::Signals {
  int stop;
  int timed_out;
  int started[1024];
};

namespace {

constexpr int patience_seconds = 3;

__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void spin(volatile Spinner::Signals* signals) {
  const unsigned long long deadline = nanoseconds() + patience_seconds * 1'000'000'000ULL;
  signals->started[blockIdx.x] = 1;
  __threadfence_system();
  while (signals->stop == 0) {
    if (nanoseconds() > deadline) {
      signals->timed_out = 1;
      return;
    }
    __nanosleep(20'000);
  }
}

}  // namespace

Spinner::Spinner(cudaStream_t stream, int blocks) : stream_(stream) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, sizeof(Signals), cudaHostAllocMapped));
  memory_.reset(memory);
  signals_ = new (memory) Signals{};

  // With all of a multiprocessor's shared memory taken, no other block fits beside it.
  int shared = 0;
  check(cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  check(cudaFuncSetAttribute(spin, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
  void* arguments[] = {&signals_};
  check(cudaLaunchKernel(spin, blocks, 1, arguments, shared, stream));

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(patience_seconds);
  for (int block = 0; block < blocks;) {
    block += signals_->started[block];
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("no spinning kernel started");
  }
}

Spinner::~Spinner() {
  signals_->stop = 1;
  cudaStreamSynchronize(stream_);
}

bool Spinner::is_running() const { return signals_->timed_out == 0; }

}  // namespace test
