// The reductions that involve no rounding, on core's own reducers.

#include "backends/cub/transform_reduce.cuh"

namespace truevec::detail::yardstick {
namespace {

template <Reducer R>
struct Merge {
  using State = R;
  using T = typename R::Element;

  __host__ __device__ static State lift(T x, T y, std::int64_t index) {
    State state{};
    state.template add<1>(&x, &y, index, 1);
    return state;
  }
  __host__ __device__ State operator()(State a, State b) const {
    a.merge(b);
    return a;
  }
  __device__ static void write(State state, Output out) { state.write(out); }
};

}  // namespace

void launch_unrounded(const cuda::Launch& launch, const ReduceCall& call) {
  visit_reducer(call.op, call.type, [&]<Reducer R>(R) {
    if constexpr (!is_real_sum<R>) transform_reduce<Merge<R>, R>(launch, call);
  });
}

}  // namespace truevec::detail::yardstick
