#pragma once

// Every reduction, in one launch.

#include "backends/cuda/reduce/vector/second_pass.cuh"

namespace truevec::detail::cuda {

struct ReduceScratch {
  BlockResults results;
  /// Of the last launch.
  Epoch epoch;
  /// How many blocks have started. Zero between launches.
  unsigned tickets;
  SecondPass second_pass;
};

/// Finishes a sum that its estimate, in thread 0, did not settle. Out of line, to keep the usual
/// path short and its registers few.
template <Reducer R, class From>
__device__ __noinline__ void finish_exactly(R state, From source, void* out,
                                            const Epilogue& epilogue, SecondPass& second_pass,
                                            Epoch epoch) {
  using Wide = typename R::Exact;
  __shared__ Wide sum;
  const bool known = __syncthreads_or(threadIdx.x == 0 && state.estimate.is_exact());
  if (!known) second_pass.work(source, epoch);
  if (!is_finisher()) return;

  if (known) {
    for (int i = threadIdx.x; i < Wide::size; i += blockDim.x) sum.word[i] = 0;
  } else {
    second_pass.collect(sum);
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    if (known) state.add_estimate(sum);
    write_sum(sum, epilogue, out);
  }
}

template <Reducer R, int Loads, class From = Source<R>>
__global__ void __launch_bounds__(max_threads, 1)
    reduce(From source, ReduceScratch* scratch, void* out,
           const __grid_constant__ Epilogue epilogue) {
  __shared__ Epoch epoch;
  const long long started = clock64();
  Epoch last_epoch = 0;
  unsigned ticket = 0;
  if (threadIdx.x == 0) {
    if (gridDim.x > 1) ticket = atomicInc(&scratch->tickets, gridDim.x - 1);
    last_epoch = scratch->epoch;
    scratch->results.warm<R>();
  }
  R state = first_pass<Loads>(source);
  // Only now, so that the trips to memory hide behind the pass.
  if (threadIdx.x == 0) {
    epoch = last_epoch + 1;
    is_finisher() = ticket == gridDim.x - 1;
  }
  block_merge(state);

  if (gridDim.x > 1) {
    if (threadIdx.x == 0) scratch->results.post(state, epoch);
    // For a sum of reals every block forms the total, to learn whether to make a second pass.
    if (!R::can_doubt && !is_finisher()) return;
    if (!gather(scratch->results, epoch, started, state)) return;
  }

  const bool writes = threadIdx.x == 0 && is_finisher();
  if (writes) scratch->epoch = epoch;
  if constexpr (R::can_doubt) {
    typename R::Result result;
    const bool settled = threadIdx.x == 0 && state.finish(epilogue, source.size, &result, 0);
    if (settled && writes) *static_cast<typename R::Result*>(out) = result;
    if (__syncthreads_or(settled)) return;
    finish_exactly(state, source, out, epilogue, scratch->second_pass, epoch);
  } else if (writes) {
    state.finish(epilogue, source.size, out, 0);
  }
}

}  // namespace truevec::detail::cuda
