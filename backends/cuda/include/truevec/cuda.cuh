#pragma once

// Exact sums of terms that a GPU computes, for nvcc with --extended-lambda. They stay exact under
// --use_fast_math.

#include <cuda_runtime.h>

#include "truevec/detail/kernels/backends/cuda/reduce/vector/kernel.cuh"
#include "truevec/truevec.hpp"

namespace truevec {
namespace detail::cuda {

/// What the reduction kernel reads in place of an array of `T`.
template <class T, class Function>
struct Computed {
  using Reduction =
      std::conditional_t<Real<T>, RealSum<Values, std::conditional_t<Real<T>, T, float>>,
                         IntegerSum<Values, T>>;

  struct Terms {
    Function term;

    __device__ T x(std::int64_t index) const {
      const auto value = term(static_cast<std::size_t>(index));
      using Term = std::remove_const_t<decltype(value)>;
      static_assert(Real<Term> == Real<T> && TermOf<Term, T>,
                    "the result's type must hold each term: name it, as in transform_sum<int64_t>");
      if constexpr (std::is_same_v<T, double>) {
        return to_double(value);
      } else {
        return static_cast<T>(value);
      }
    }
    __device__ T y(std::int64_t /*index*/) const { return T{}; }
  };

  Terms in;
  std::int64_t size;

  static int launch(const void* function, const VectorReduce& call, const OwnKernel::Place& place) {
    Computed source{{*static_cast<const Function*>(function)}, call.x.size};
    VectorReduce own = call;
    void* scratch = place.scratch;
    void* arguments[] = {&source, &scratch, &own.out, &own.epilogue};
    return cudaLaunchKernel(reinterpret_cast<const void*>(reduce<Reduction, 0, Computed>),
                            place.blocks, place.threads, arguments, 0,
                            static_cast<cudaStream_t>(place.stream));
  }
};

/// The host cannot ask what a __device__ lambda returns, unless the lambda says.
template <class Function>
constexpr auto default_sum() {
#ifdef __CUDACC_EXTENDED_LAMBDA__
  constexpr bool hidden = __nv_is_extended_device_lambda_closure_type(Function) &&
                          !__nv_is_extended_device_lambda_with_preserved_return_type(Function);
#else
  constexpr bool hidden = false;
#endif
  if constexpr (hidden) {
    return 0.0;
  } else {
    return TermType<std::remove_cvref_t<std::invoke_result_t<Function&, std::size_t>>>{};
  }
}

}  // namespace detail::cuda

/// Writes the sum of term(i) for each i below `size`, rounded once, to the one element of `out`: a
/// `float`, `double` or `int64_t` that holds each term. In device memory the call is only queued.
/// `term` is any function object that a kernel can call, and the context is on the cuda backend.
/// It may be called twice for one i, so it must have no side effects.
template <class Function, detail::Vector Out>
requires detail::OutputOf<Out, Sum<detail::ElementOf<Out>>>
void transform_sum(Context& context, std::size_t size, const Function& term, Out&& out) {
  using T = detail::ElementOf<Out>;
  alignas(T) static char unread[sizeof(T)];
  const detail::OwnKernel kernel{&term, detail::cuda::Computed<T, Function>::launch};
  const detail::RawView terms{unread, static_cast<std::int64_t>(size), 0, Memory::device};
  const detail::RawView result = detail::raw(out);
  detail::run(context, detail::ReduceCall{.op = detail::Op::sum,
                                          .type = detail::type_of<T>,
                                          .out_type = detail::type_of<T>,
                                          .x = terms.array(),
                                          .out = result.array(),
                                          .kernel = &kernel});
}

/// The same, returned. By default it is the `Sum` of the terms' type; but for a `__device__` lambda
/// that does not state its return type, `double`. A `__host__ __device__` lambda runs where the
/// context computes.
template <class Result = void, class Function>
requires detail::is_device_lambda<Function>
auto transform_sum(Context& context, std::size_t size, const Function& term) {
  using T = std::conditional_t<std::is_void_v<Result>,
                               decltype(detail::cuda::default_sum<Function>()), Result>;
#ifdef __CUDACC_EXTENDED_LAMBDA__
  if constexpr (__nv_is_extended_host_device_lambda_closure_type(Function)) {
    if (context.memory() == Memory::host)
      return detail::transform_sum_on_host<T>(context, size, term);
  }
#endif
  return detail::returned<T>([&](auto out) { transform_sum(context, size, term, out); });
}

}  // namespace truevec
