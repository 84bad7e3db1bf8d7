// Updates of a model's weights: a grid-stride loop that is bound by memory.

#include <algorithm>

#include "backends/cuda/kernels.hpp"
#include "backends/cuda/runtime/launch.cuh"
#include "core/training/visit.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 256;
/// Weights that a thread loads before it stores any, so that 2-byte loads too fill the memory bus.
constexpr int depth = 4;
/// For each multiprocessor. Few enough that making an Updater costs little, and enough that the
/// last wave is short.
constexpr int most_blocks = 64;

template <class Updater, class Step>
__global__ void __launch_bounds__(threads) update_weights(Step step, std::int64_t size) {
  const Updater updater(step);
  if (updater.is_idle()) return;
  const std::int64_t stride = std::int64_t{gridDim.x} * threads * depth;
  for (std::int64_t first = std::int64_t{blockIdx.x} * threads * depth + threadIdx.x; first < size;
       first += stride) {
    typename Updater::Loaded loaded[depth];
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (first + i * threads < size) loaded[i] = updater.load(first + i * threads);
    }
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (first + i * threads < size) updater.update(first + i * threads, loaded[i]);
    }
  }
}

}  // namespace

void launch_training(const Launch& launch, const TrainingJob& job) {
  const std::int64_t blocks = std::min<std::int64_t>(divide_up(job.size, threads * depth),
                                                     launch.multiprocessors * most_blocks);
  visit_training(job, [&](auto updater, auto step) {
    launch_kernel(launch, update_weights<typename decltype(updater)::type, decltype(step)>, blocks,
                  threads, step, job.size);
  });
}

}  // namespace truevec::detail::cuda
