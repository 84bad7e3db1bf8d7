#include "backends/cuda/kernels.hpp"
#include "backends/cuda/reduce/vector/kernel.cuh"
#include "backends/cuda/reduce/vector/plan.hpp"
#include "backends/cuda/reduce/vector/vector.hpp"
#include "backends/cuda/runtime/launch.cuh"
#include "core/ops/reducers.hpp"

namespace truevec::detail::cuda {

static_assert(tuning::most_reduce_blocks(0) <= BlockResults::max_blocks);

std::size_t reduce_scratch_bytes(int /*multiprocessors*/) { return sizeof(ReduceScratch); }

void launch_vector_reduce(const Launch& launch, const VectorReduce& call, const OwnKernel* kernel) {
  if (kernel != nullptr) {
    const Grid grid = plan_vector_reduce(launch, divide_up(call.x.size, single_loads));
    const auto status = kernel->launch(
        kernel->function, call,
        {launch.stream, static_cast<int>(grid.blocks), grid.threads, launch.scratch});
    return check(static_cast<cudaError_t>(status), "launch the kernel of transform_sum");
  }
  visit_vector_reducer(call.op, call.type, [&]<Reducer R>(R) {
    constexpr int loads = tuning::reduce_packs / R::inputs;
    const Grid grid =
        plan_vector_reduce(launch, divide_up(call.x.size, loads * Pack<typename R::Element>::size));
    launch_kernel(launch, reduce<R, loads>, grid.blocks, grid.threads, Source<R>(call),
                  static_cast<ReduceScratch*>(launch.scratch), call.out, call.epilogue);
  });
}

}  // namespace truevec::detail::cuda
