#include "backends/cuda/kernels.hpp"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/reduce_kernel.cuh"
#include "backends/cuda/tuning.hpp"
#include "core/ops/reduce.hpp"

namespace truevec::detail::cuda {

std::size_t reduce_scratch_bytes(int /*multiprocessors*/) { return sizeof(ReduceScratch); }

void launch_reduce(const Launch& launch, const ReduceCall& call) {
  visit_reducer(call.op, call.type, [&]<Reducer R>(R) {
    constexpr int loads = tuning::reduce_packs / R::inputs;
    const Source<R> source(call);
    const std::int64_t work = divide_up(source.size, loads * Pack<typename R::Element>::size);
    const int threads = std::ranges::find_if(tuning::reduce_blocks, [&](const auto& block) {
                          return work <= block.work;
                        })->threads;
    const int most_blocks = std::min({launch.multiprocessors, Board::max_blocks,
                                      tuning::most_reduce_blocks(launch.compute_major)});
    launch_kernel(launch, reduce<R, loads>,
                  std::clamp<std::int64_t>(divide_up(work, threads), 1, most_blocks), threads,
                  source, Output(call), static_cast<ReduceScratch*>(launch.scratch));
  });
}

}  // namespace truevec::detail::cuda
