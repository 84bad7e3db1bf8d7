#include "backends/cuda/kernels.hpp"
#include "backends/cuda/reduce/vector/kernel.cuh"
#include "backends/cuda/runtime/launch.cuh"
#include "backends/cuda/tuning.hpp"
#include "core/ops/reduce.hpp"

namespace truevec::detail::cuda {
namespace {

/// `work` counts the threads that would each load one batch.
OwnKernel::Place place_for(const Launch& launch, std::int64_t work) {
  const int threads = std::ranges::find_if(tuning::reduce_blocks, [&](const auto& block) {
                        return work <= block.work;
                      })->threads;
  const int most_blocks = std::min({launch.multiprocessors, BlockResults::max_blocks,
                                    tuning::most_reduce_blocks(launch.compute_major)});
  const auto blocks = std::clamp<std::int64_t>(divide_up(work, threads), 1, most_blocks);
  return {launch.stream, static_cast<int>(blocks), threads, launch.scratch};
}

}  // namespace

std::size_t reduce_scratch_bytes(int /*multiprocessors*/) { return sizeof(ReduceScratch); }

void launch_reduce(const Launch& launch, const ReduceCall& call) {
  const auto size = static_cast<std::int64_t>(call.x.size);
  if (call.kernel != nullptr) {
    const auto status = call.kernel->launch(call.kernel->function, call,
                                            place_for(launch, divide_up(size, single_loads)));
    return check(static_cast<cudaError_t>(status), "launch the kernel of transform_sum");
  }
  visit_reducer(call.op, call.type, [&]<Reducer R>(R) {
    constexpr int loads = tuning::reduce_packs / R::inputs;
    const auto place = place_for(launch, divide_up(size, loads * Pack<typename R::Element>::size));
    launch_kernel(launch, reduce<R, loads>, place.blocks, place.threads, Source<R>(call),
                  Output(call), static_cast<ReduceScratch*>(launch.scratch));
  });
}

}  // namespace truevec::detail::cuda
