#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "truevec/context.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec {
namespace detail {

/// A sum of terms that the host computes. `fill(first, count, terms)` writes some, as `type`.
struct TermsCall {
  Type type;
  std::size_t size;
  std::function<void(std::size_t, std::size_t, void*)> fill;
};

/// Returns the state of an Accumulator.
AnyAccumulation run(Context& context, const TermsCall& call);

/// The type that holds terms of this type, and their sum.
template <class Term>
using TermType = Sum<std::conditional_t<std::integral<Term>, std::int64_t, Term>>;

/// Whether nvcc made `Function` for a GPU. `truevec/cuda.cuh` takes those.
template <class Function>
inline constexpr bool is_device_lambda =
#ifdef __CUDACC_EXTENDED_LAMBDA__
    __nv_is_extended_device_lambda_closure_type(Function) ||
    __nv_is_extended_host_device_lambda_closure_type(Function);
#else
    false;
#endif

template <class Result, class Function>
auto transform_sum_on_host(Context& context, std::size_t size, const Function& term) {
  using T = TermType<std::remove_cvref_t<std::invoke_result_t<const Function&, std::size_t>>>;
  std::conditional_t<std::is_void_v<Result>, T, Result> result{};
  static_assert(facts(Op::sum).can_give(type_of<T>, type_of<decltype(result)>),
                "a sum is of a real type, or for integers int64_t");
  const auto fill = [&](std::size_t first, std::size_t count, void* place) {
    T* __restrict terms = static_cast<T*>(place);
    for (std::size_t i = 0; i < count; ++i) terms[i] = static_cast<T>(term(first + i));
  };
  const AnyAccumulation sum = run(context, TermsCall{type_of<T>, size, fill});
  round_accumulation(type_of<T>, sum.data(), false, type_of<decltype(result)>, &result);
  return result;
}

}  // namespace detail

/// The sum of term(i) for each i below `size`, rounded once: to the `Sum` of the terms' type, or as
/// in `transform_sum<double>` to any real type. Each term is what your compiler makes of it.
///
/// `term` is called once for each i, in no order, on the context's CPU threads; with a GPU context,
/// on those of the cpu backend. It runs in the calling thread's floating-point mode. If it throws,
/// the rest is given up and this throws the same. For a GPU's own terms see `truevec/cuda.cuh`.
template <class Result = void, class Function>
requires(!detail::is_device_lambda<Function>) auto transform_sum(Context& context, std::size_t size,
                                                                 const Function& term) {
  if (context.memory() == Memory::host)
    return detail::transform_sum_on_host<Result>(context, size, term);
  Context cpu("cpu");
  return detail::transform_sum_on_host<Result>(cpu, size, term);
}

}  // namespace truevec
