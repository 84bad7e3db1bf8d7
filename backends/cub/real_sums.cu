// Sums of reals, rounded at every step.

#include "backends/cub/transform_reduce.cuh"

namespace truevec::detail::yardstick {
namespace {

template <class Reducer>
struct PlainSum {
  using State = typename Reducer::Result;
  using T = typename Reducer::Element;

  __host__ __device__ static State lift(T x, T y, std::int64_t /*index*/) {
    return Reducer::Formula::term(widen(x), widen(y));
  }
  __host__ __device__ State operator()(State a, State b) const { return a + b; }

  __device__ static void write(State sum, Finish finish, void* out) {
    if (finish == Finish::partial) {
      auto& partial = *static_cast<WideSum<State>*>(out);
#pragma unroll 1
      for (std::int64_t& word : partial.word) word = 0;
      is_finite(sum) ? add_value(partial, sum) : partial.add_non_finite(sum);
    } else {
      const State result = finish == Finish::root ? std::sqrt(sum) : sum;
      *static_cast<State*>(out) =
          std::isnan(result) ? bit_cast<State>(+Format<State>::quiet_nan) : result;
    }
  }
};

}  // namespace

void launch_real_sum(const cuda::Launch& launch, const ReduceCall& call) {
  visit_reducer(call.op, call.type, [&]<class Reducer>(Reducer) {
    if constexpr (is_real_sum<Reducer>) transform_reduce<PlainSum<Reducer>, Reducer>(launch, call);
  });
}

}  // namespace truevec::detail::yardstick
