// Sums of reals, rounded at every step.

#include "backends/cub/transform_reduce.cuh"

namespace truevec::detail::yardstick {
namespace {

template <Reducer R>
struct PlainSum {
  using State = typename R::Result;
  using T = typename R::Element;

  __host__ __device__ static State lift(T x, T y, std::int64_t /*index*/) {
    return R::Terms::term(widen(x), widen(y));
  }
  __host__ __device__ State operator()(State a, State b) const { return a + b; }

  __device__ static void write(State sum, const VectorReduce& call) {
    if (call.epilogue.form == Form::wide) {
      auto& partial = *static_cast<WideSum<State>*>(call.out);
#pragma unroll 1
      for (std::int64_t& word : partial.word) word = 0;
      is_finite(sum) ? add_value(partial, sum) : partial.add_non_finite(sum);
    } else {
      const State result = call.epilogue.takes_root() ? std::sqrt(sum) : sum;
      *static_cast<State*>(call.out) =
          std::isnan(result) ? bit_cast<State>(+Format<State>::quiet_nan) : result;
    }
  }
};

}  // namespace

void launch_real_sum(const cuda::Launch& launch, const VectorReduce& call) {
  visit_vector_reducer(call.op, call.type, [&]<Reducer R>(R) {
    if constexpr (R::can_doubt) transform_reduce<PlainSum<R>, R>(launch, call);
  });
}

}  // namespace truevec::detail::yardstick
