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
    add_all<1>(state, &x, &y, index, 1);
    return state;
  }
  __host__ __device__ State operator()(State a, State b) const {
    a.merge(b);
    return a;
  }
  __device__ static void write(State state, const VectorReduce& call) {
    state.finish(call.epilogue, call.x.size, call.out, 0);
  }
};

}  // namespace

void launch_unrounded(const cuda::Launch& launch, const VectorReduce& call) {
  visit_vector_reducer(call.op, call.type, [&]<Reducer R>(R) {
    if constexpr (!R::can_doubt) transform_reduce<Merge<R>, R>(launch, call);
  });
}

}  // namespace truevec::detail::yardstick
