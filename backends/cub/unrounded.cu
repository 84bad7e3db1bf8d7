// The reductions that involve no rounding, on core's own reducers.

#include "backends/cub/transform_reduce.cuh"

namespace truevec::detail::yardstick {
namespace {

template <class Reducer>
struct Merge {
  using State = Reducer;
  using T = typename Reducer::Element;

  __host__ __device__ static State lift(T x, T y, std::int64_t index) {
    State state{};
    state.template add<1>(&x, &y, index, 1);
    return state;
  }
  __host__ __device__ State operator()(State a, State b) const {
    a.merge(b);
    return a;
  }
  __device__ static void write(State state, Finish finish, void* out) { state.write(finish, out); }
};

}  // namespace

void launch_unrounded(const cuda::Launch& launch, const ReduceCall& call) {
  visit_reducer(call.op, call.type, [&]<class Reducer>(Reducer) {
    if constexpr (!is_real_sum<Reducer>) transform_reduce<Merge<Reducer>, Reducer>(launch, call);
  });
}

}  // namespace truevec::detail::yardstick
