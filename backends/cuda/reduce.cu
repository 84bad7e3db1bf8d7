#include "backends/cuda/kernels.hpp"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/reduce_kernel.cuh"
#include "backends/cuda/tuning.hpp"
#include "core/ops/reduce.hpp"

namespace truevec::detail::cuda {

std::size_t reduce_scratch_bytes(int /*multiprocessors*/) { return sizeof(ReduceScratch); }

void launch_reduce(const Launch& launch, const ReduceCall& call) {
  visit_reducer(call.op, call.type, [&]<class Reducer>(Reducer) {
    constexpr int loads = tuning::reduce_loads[Reducer::inputs];
    const Source<Reducer> source(call);
    const std::int64_t packs = divide_up(source.size, Pack<typename Reducer::Element>::size);
    const std::int64_t busy = divide_up(packs, loads);
    const int threads = busy <= 128 * 128       ? 128
                        : busy <= 256 * 128     ? 256
                        : busy <= 4 * 512 * 128 ? 512
                                                : 1024;
    const int most_blocks =
        threads < 1024 ? std::min(launch.multiprocessors, 128) : launch.multiprocessors;
    launch_kernel(launch, reduce<Reducer, loads>,
                  std::clamp<std::int64_t>(divide_up(busy, threads), 1, most_blocks), threads,
                  source, call.finish, call.out.data, static_cast<ReduceScratch*>(launch.scratch));
  });
}

}  // namespace truevec::detail::cuda
