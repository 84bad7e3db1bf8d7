#pragma once

// A reduction through cub::DeviceReduce. A `Method` gives
//   State                    whose zero value is the identity
//   lift(x, y, index)        one element's State
//   operator()(a, b)         two States merged
//   write(state, call)

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "backends/cub/kernels.hpp"
#include "core/ops/reducers.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail::yardstick {

/// Finishes in CUB's last kernel, so that a root costs no launch of its own.
template <class Method>
struct Write {
  VectorReduce call;
  __device__ void operator()(std::ptrdiff_t /*index*/, typename Method::State state) const {
    Method::write(state, call);
  }
};

template <class Method, Reducer R>
struct LiftElement {
  __host__ __device__ typename Method::State operator()(typename R::Element x) const {
    return Method::lift(x, x, 0);
  }
};

template <class Method, Reducer R, bool Contiguous>
struct LiftIndex {
  Inputs<R> in;
  __host__ __device__ typename Method::State operator()(std::int64_t index) const {
    if constexpr (Contiguous) return Method::lift(in.xs.data[index], in.ys.data[index], index);
    return Method::lift(in.x(index), in.y(index), index);
  }
};

template <class Method, Reducer R>
void transform_reduce(const cuda::Launch& launch, const VectorReduce& call) {
  const auto run = [&](auto source, auto lift) {
    std::size_t scratch_bytes = launch.scratch_bytes;
    cuda::check(cub::DeviceReduce::TransformReduce(
                    launch.scratch, scratch_bytes, source,
                    thrust::make_tabulate_output_iterator(Write<Method>{call}), call.x.size,
                    Method{}, lift, typename Method::State{}, launch.stream),
                "launch a CUB reduction");
  };
  const Inputs<R> in(call);
  const thrust::counting_iterator<std::int64_t> indices(0);
  if (in.contiguous()) {
    // CUB loads vectors only from one plain pointer.
    if constexpr (R::inputs == 2) return run(indices, LiftIndex<Method, R, true>{in});
    if constexpr (R::inputs == 1 && !requires(R state) { state.best; }) {
      return run(in.xs.data, LiftElement<Method, R>{});
    }
  }
  run(indices, LiftIndex<Method, R, false>{in});
}

}  // namespace truevec::detail::yardstick
