#pragma once

// A reduction through cub::DeviceReduce. An `Operation` gives
//   State                    whose zero value is the identity
//   lift(x, y, index)        one element's State
//   operator()(a, b)         two States merged
//   write(state, finish, out)

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "backends/cub/kernels.hpp"
#include "core/ops/reduce.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail::yardstick {

/// Finishes in CUB's last kernel, so that a root costs no launch of its own.
template <class Operation>
struct Write {
  Finish finish;
  void* out;
  __device__ void operator()(std::ptrdiff_t /*index*/, typename Operation::State state) const {
    Operation::write(state, finish, out);
  }
};

template <class Operation, class Reducer>
struct LiftElement {
  __host__ __device__ typename Operation::State operator()(typename Reducer::Element x) const {
    return Operation::lift(x, x, 0);
  }
};

template <class Operation, class Reducer, bool Contiguous>
struct LiftIndex {
  Inputs<Reducer> in;
  __host__ __device__ typename Operation::State operator()(std::int64_t index) const {
    if constexpr (Contiguous) return Operation::lift(in.xs.data[index], in.ys.data[index], index);
    return Operation::lift(in.x(index), in.y(index), index);
  }
};

template <class Operation, class Reducer>
void transform_reduce(const cuda::Launch& launch, const ReduceCall& call) {
  const auto run = [&](auto source, auto lift) {
    std::size_t scratch_bytes = launch.scratch_bytes;
    cuda::check(
        cub::DeviceReduce::TransformReduce(
            launch.scratch, scratch_bytes, source,
            thrust::make_tabulate_output_iterator(Write<Operation>{call.finish, call.out.data}),
            static_cast<std::int64_t>(call.x.size), Operation{}, lift, typename Operation::State{},
            launch.stream),
        "launch a CUB reduction");
  };
  const Inputs<Reducer> in(call);
  const thrust::counting_iterator<std::int64_t> indices(0);
  if (in.contiguous()) {
    // CUB loads vectors only from one plain pointer.
    if constexpr (Reducer::inputs == 2)
      return run(indices, LiftIndex<Operation, Reducer, true>{in});
    if constexpr (Reducer::inputs == 1 && !is_positional<Reducer>) {
      return run(in.xs.data, LiftElement<Operation, Reducer>{});
    }
  }
  run(indices, LiftIndex<Operation, Reducer, false>{in});
}

}  // namespace truevec::detail::yardstick
