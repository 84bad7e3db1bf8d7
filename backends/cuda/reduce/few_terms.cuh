#pragma once

// Many outputs of a few terms each, such as the rows of a narrow table. Finding an output's terms
// would take longer than adding them, so a thread takes one output after another at fixed strides,
// and loads the next while it rounds.

#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/reduce/centre.cuh"
#include "backends/cuda/reduce/team_job.cuh"

namespace truevec::detail::cuda {

template <Reducer R>
__global__ void __launch_bounds__(TeamPlan::wide_threads, Centre<R>::exists ? 7 : 8)
    reduce_few_terms(const __grid_constant__ TeamJob work) {
  using T = typename R::Element;
  constexpr int size = Batch<R>::size;
  pdl_wait();
  const ReduceJob& job = work.job;
  const Epilogue epilogue = as_usual<R>(job.epilogue);
  const Offsets term = job.inner.axis[0].stride;
  const auto count = static_cast<int>(job.inner.size);
  const int step = gridDim.x * TeamPlan::wide_threads;
  const int first_output = blockIdx.x * TeamPlan::wide_threads + threadIdx.x;
  std::int64_t output = first_output;
  Offsets at = job.outer.axis[0].stride * output;
  const Offsets apart = job.outer.axis[0].stride * step;

  T next[TeamPlan::few_terms]{};
  const auto load = [&](std::int64_t first, bool wanted) {
    Cursor<const T> xs(static_cast<const T*>(job.x) + first, term.x);
#pragma unroll
    for (int i = 0; i < TeamPlan::few_terms; ++i) {
      if (i % 4 == 0 && (i >= count || !wanted)) break;
      xs.take(next[i], i < count);
    }
  };
  load(at.x, output < work.outputs);
  // A bit for each of the first 32 turns whose output is to be tried again from a centre.
  unsigned again = 0;
  unsigned turn = Centre<R>::exists ? 1 : 0;
#pragma unroll 1
  for (; output < work.outputs; output += step, at = at + apart, turn <<= 1) {
    Batch<R> batch;
    batch.count = count;
    __builtin_assume(count <= TeamPlan::few_terms);
#pragma unroll
    for (int i = 0; i < TeamPlan::few_terms; ++i) batch.x[i / size].element[i % size] = next[i];
    load(at.x + apart.x, output + step < work.outputs);

    R state{};
    const auto index_of = [&](unsigned i) { return i * term.out; };
    add_batch(state, batch, epilogue, index_of, term.out);
    if (state.finish(epilogue, count, job.out, at.out)) continue;
    again |= turn;
    if (turn == 0) work.doubts.push(output, count);
  }

  if constexpr (Centre<R>::exists) {
#pragma unroll 1
    for (; again != 0; again &= again - 1) {
      output = first_output + std::int64_t{__ffs(again) - 1} * step;
      at = job.outer.axis[0].stride * output;
      const T* x = static_cast<const T*>(job.x) + at.x;
      R state{};
#pragma unroll 1
      for (int i = 0; i < count; ++i) state.add_shifted(x[i * term.x], x[0]);
      work.finish(state, epilogue, output, {at, 0, count, output});
    }
  }
}

}  // namespace truevec::detail::cuda
