// One elementwise step on arrays of any types and strides. A thread takes a batch of elements from
// one line of the fastest axis, so it finds the line once, and reads once what is constant along
// it. The threads that share a line take neighbouring elements.

#include "backends/cuda/kernels.hpp"
#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/runtime/launch.cuh"
#include "core/layers/single_steps.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 128;

/// Longer batches of many inputs would leave registers for too few threads.
template <class Step>
constexpr int batch_of = step_inputs<Step> <= 2 ? 8 : 4;

/// `count` elements, from `at` on and `team` apart.
template <class Value, int Batch>
__device__ void load(const StepJob::Array& array, std::int64_t at, std::int64_t team, int count,
                     Value (&values)[Batch]) {
  if (array.stride[0] == 0) {
    const auto only = static_cast<Value>(
        array.data == nullptr ? array.constant : load_number(array.type, array.data, at));
#pragma unroll
    for (Value& value : values) value = only;
    return;
  }
  visit_real(array.type, [&]<class T>(T) {
    Cursor<const T> input(static_cast<const T*>(array.data) + at, array.stride[0] * team);
    T elements[Batch]{};
#pragma unroll
    for (int k = 0; k < Batch; ++k) input.take(elements[k], k < count);
#pragma unroll
    for (int k = 0; k < Batch; ++k) values[k] = static_cast<Value>(widen(elements[k]));
  });
}

/// The single steps take their inputs in the type of their result.
template <class Step>
__global__ void __launch_bounds__(threads)
    map_step(const __grid_constant__ StepJob job, std::int64_t team, std::int64_t lines) {
  constexpr int inputs = step_inputs<Step>;
  constexpr int batch = batch_of<Step>;
  const std::int64_t number = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  std::int64_t line = lines > 1 ? quotient(number, team) : 0;
  const std::int64_t member = number - line * team;
  if (line >= lines || member >= team) return;
  int count = 0;
#pragma unroll
  for (int k = 0; k < batch; ++k) count += member + k * team < job.extent[0];

  std::int64_t at[inputs]{};
  std::int64_t at_out = 0;
  const auto advance = [&](int axis, std::int64_t place) {
    at_out += place * job.out.stride[axis];
#pragma unroll
    for (int i = 0; i < inputs; ++i) at[i] += place * job.in[i].stride[axis];
  };
  advance(0, member);
#pragma unroll 1
  for (int axis = 1; axis < job.rank; ++axis) {
    const std::int64_t above = axis + 1 < job.rank ? quotient(line, job.extent[axis]) : 0;
    advance(axis, line - above * job.extent[axis]);
    line = above;
  }

  StepResult<Step> values[inputs][batch];
#pragma unroll
  for (int i = 0; i < inputs; ++i) load(job.in[i], at[i], team, count, values[i]);
  StepResult<Step> results[batch];
#pragma unroll
  for (int k = 0; k < batch; ++k)
    results[k] = apply_step<Step>([&](std::size_t i) { return values[i][k]; });
  visit_real(job.out.type, [&]<class T>(T) {
    Cursor<T> output(static_cast<T*>(job.out.data) + at_out, job.out.stride[0] * team);
#pragma unroll
    for (int k = 0; k < batch; ++k, output.advance()) {
      const T element = steps::stored<T>(results[k]);
      if (k < count) output[0] = element;
    }
  });
}

}  // namespace

bool launch_step(const Launch& launch, const StepJob& job) {
  bool launched = false;
  for_each_single_step([&]<class Step>(Step, const char* /*name*/) {
    if (job.step != step_number<Step>()) return;
    const std::int64_t team = divide_up(job.extent[0], batch_of<Step>);
    const std::int64_t lines = job.size / job.extent[0];
    launch_kernel(launch, map_step<Step>, divide_up(team * lines, threads), threads, job, team,
                  lines);
    launched = true;
  });
  return launched;
}

}  // namespace truevec::detail::cuda
