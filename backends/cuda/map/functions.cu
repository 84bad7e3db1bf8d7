// The elementary functions along one axis. FP64 arithmetic bounds them about as much as memory
// does. A thread takes a batch of elements, whose steps interleave and share each load of a
// coefficient. The type and the strides are data, so each function has one kernel.

#include "backends/cuda/map/families.hpp"
#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/runtime/launch.cuh"
#include "core/ops/functions.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 128;
constexpr int batch = 8;

/// A thread's elements are `threads` apart, so a warp's accesses are neighbours at any alignment.
struct Share {
  Type type;
  std::int64_t first;
  /// From `first` to the end of the array, if that is within the batch.
  int left;
  /// Whether the type is `float`, every stride is 1, and the block's batches are all whole.
  bool plain;

  __device__ void load(const void* array, std::int64_t stride, float (&values)[batch]) const {
    if (plain) {
#pragma unroll
      for (int k = 0; k < batch; ++k)
        values[k] = (static_cast<const float*>(array) + first)[k * threads];
    } else if (type == Type::f32) {
      load_as<float>(array, stride, values);
    } else {
      type == Type::f16 ? load_as<float16>(array, stride, values)
                        : load_as<bfloat16>(array, stride, values);
    }
  }

  __device__ void store(void* array, std::int64_t stride, const double (&values)[batch]) const {
    if (plain) {
#pragma unroll
      for (int k = 0; k < batch; ++k)
        (static_cast<float*>(array) + first)[k * threads] = from_double<float>(values[k]);
    } else if (type == Type::f32) {
      store_as<float>(array, stride, values);
    } else {
      type == Type::f16 ? store_as<float16>(array, stride, values)
                        : store_as<bfloat16>(array, stride, values);
    }
  }

 private:
  template <class T>
  __device__ void load_as(const void* array, std::int64_t stride, float (&values)[batch]) const {
    Cursor<const T> input(static_cast<const T*>(array) + first * stride, stride * threads);
    T elements[batch]{};
#pragma unroll
    for (int k = 0; k < batch; ++k) input.take(elements[k], k * threads < left);
#pragma unroll
    for (int k = 0; k < batch; ++k) values[k] = widen(elements[k]);
  }

  template <class T>
  __device__ void store_as(void* array, std::int64_t stride, const double (&values)[batch]) const {
    Cursor<T> output(static_cast<T*>(array) + first * stride, stride * threads);
#pragma unroll
    for (int k = 0; k < batch; ++k, output.advance()) {
      const T element = from_double<T>(values[k]);
      if (k * threads < left) output[0] = element;
    }
  }
};

/// By the upper half alone, which is quicker. As a float it is also NaN from 2^1017 on, but no
/// function of two steps gives that.
__device__ bool is_settled(double result) {
  return is_number(__int_as_float(__double2hiint(result)));
}

template <class F>
__device__ __noinline__ double call_careful(float x, float y) {
  return F::careful(x, y);
}

template <class F>
__global__ void __launch_bounds__(threads)
    map_function(const void* xs, const void* ys, void* out, unsigned plain_blocks, Type type,
                 std::int64_t size, Offsets stride) {
  const std::int64_t first = std::int64_t{blockIdx.x} * (threads * batch) + threadIdx.x;
  const Share share{type, first,
                    static_cast<int>(::min(size - first, std::int64_t{threads * batch})),
                    blockIdx.x < plain_blocks};
  float x[batch];
  float y[batch]{};
  share.load(xs, stride.x, x);
  if constexpr (F::inputs > 1) share.load(ys, stride.y, y);
  double results[batch];
#pragma unroll
  for (int k = 0; k < batch; ++k) results[k] = F::quick(x[k], y[k], precision_of(type));
  if constexpr (F::has_careful) {
    bool settled = true;
#pragma unroll
    for (int k = 0; k < batch; ++k) settled &= is_settled(results[k]);
    if (!settled) {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (!is_settled(results[k])) results[k] = call_careful<F>(x[k], y[k]);
      }
    }
  }
  share.store(out, stride.out, results);
}

}  // namespace

void launch_function(const Launch& launch, const VectorMap& call) {
  const Offsets stride{call.x.stride, call.y.stride, call.out.stride};
  const bool plain = call.type == Type::f32 && stride == Offsets{1, 1, 1};
  const std::int64_t size = call.out.size;
  visit_function(call.op, [&]<class F>(F) {
    launch_kernel(launch, map_function<F>, divide_up(size, threads * batch), threads, call.x.data,
                  call.y.data, call.out.data, plain ? size / (threads * batch) : 0, call.type, size,
                  stride);
  });
}

}  // namespace truevec::detail::cuda
