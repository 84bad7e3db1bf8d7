#pragma once

// What the procedures of the Fortran module share. Arrays arrive as descriptors, scalars as
// pointers, and an optional argument that is absent as a null pointer.

#include <ISO_Fortran_binding.h>

#include <cstdio>
#include <cstdlib>

#include "c/boundary.hpp"

namespace truevec::fortran {

using detail::Op;

/// Without `stat`, a failure ends the program, as one in `allocate` does.
inline void report(int status, int* stat) {
  if (stat != nullptr) {
    *stat = status;
  } else if (status != TRUEVEC_OK) {
    std::fprintf(stderr, "truevec: %s\n", truevec_last_error());
    std::exit(EXIT_FAILURE);  // NOLINT(concurrency-mt-unsafe)
  }
}

inline Context& context_of(truevec_context* const* given) {
  if (given == nullptr) {
    thread_local Context cpu("cpu");
    return cpu;
  }
  if (*given == nullptr) c::refuse("ctx was not created, or was destroyed");
  return **given;
}

/// gfortran gives an empty section such as x(2:0) an extent below 0.
inline CFI_index_t extent_of(const CFI_dim_t& along) {
  return std::max<CFI_index_t>(along.extent, 0);
}

/// With its dimensions reversed, so that C order is the order of Fortran's elements.
template <class T>
NdView<const T> view_of(const CFI_cdesc_t& array) {
  constexpr auto size = static_cast<CFI_index_t>(sizeof(T));
  detail::PerAxis extents;
  detail::PerAxis strides;
  for (int dimension = array.rank - 1; dimension >= 0; --dimension) {
    const CFI_dim_t& along = array.dim[dimension];
    if (along.sm % size != 0) c::refuse("the array's elements are not aligned");
    extents.push_back(extent_of(along));
    strides.push_back(along.sm / size);
  }
  return {static_cast<const T*>(array.base_addr), extents, strides};
}

template <class T>
NdView<const T> view_of(const T& scalar) {
  return {&scalar, detail::PerAxis{}, detail::PerAxis{}};
}

/// The same for an argument that is written.
template <class T>
NdView<T> output_of(const auto& argument) {
  const NdView<const T> view = view_of<T>(argument);
  return {const_cast<T*>(view.data()), detail::PerAxis(view.extents()),
          detail::PerAxis(view.strides())};
}

/// What an array of results holds after a failure. For indices it is 0.
template <class T>
void fill_with_nan(const NdView<T>& results) {
  c::guarded([&] { fill(context_of(nullptr), std::numeric_limits<T>::quiet_NaN(), results); });
}

template <class T>
struct Inputs {
  NdView<const T> x;
  NdView<const T> y;

  Inputs(const auto* first, const auto* second) : x(view_of<T>(*first)), y(view_of<T>(*second)) {
    if (!std::ranges::equal(x.extents(), y.extents())) c::refuse("x and y differ in shape");
  }
};

/// A reduction of all the elements, with its arguments checked.
template <class T, class Result>
struct Reduction {
  Context& context;
  Inputs<T> in;
  Result result{};

  detail::ReduceCall call(Op op, const int* correction) {
    return {op,
            detail::type_of<T>,
            detail::type_of<Result>,
            detail::raw_array(in.x),
            detail::raw_array(in.y),
            {&result},
            {},
            {.correction = correction == nullptr ? 0.0 : *correction}};
  }
};

/// What `work` returns, with an index counted from 1. After a failure it is NaN, or the index 0.
template <class Result>
Result result_of(int* stat, const auto& work) {
  Result result = std::numeric_limits<Result>::quiet_NaN();
  report(c::guarded([&] { result = std::is_integral_v<Result> ? work() + 1 : work(); }), stat);
  return result;
}

// What the suffix of a procedure's name says about its x and y.
using f32_array = CFI_cdesc_t;
using f64_array = CFI_cdesc_t;
using f32_scalar = float;
using f64_scalar = double;

}  // namespace truevec::fortran

// Calls ENTRY(symbol, op, T, Result, y, correction, (first parameters), (last parameters)) for each
// reduction and list of arguments in generics.cmake. The file that uses it defines ENTRY.
// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define EVERY_ENTRY                                                \
  TRUEVEC_REDUCTIONS(OF_ONE, OF_TWO, OF_SPREAD, f32_array, float)  \
  TRUEVEC_REDUCTIONS(OF_ONE, OF_TWO, OF_SPREAD, f64_array, double) \
  TRUEVEC_REDUCTIONS(OF_ONE, OF_TWO, OF_SPREAD, f32_scalar, float) \
  TRUEVEC_REDUCTIONS(OF_ONE, OF_TWO, OF_SPREAD, f64_scalar, double)
#define OF_ONE(op, S, T, Result) ENTRY(op##_##S, op, T, Result, x, nullptr, (const f::S* x), ())
#define OF_TWO(op, S, T) ENTRY(op##_##S, op, T, T, y, nullptr, (const f::S* x, const f::S* y), ())
#define OF_SPREAD(op, S, T)                                                            \
  ENTRY(op##_##S, op, T, T, x, correction, (const f::S* x), (, const int* correction)) \
  ENTRY(op##_corrected_##S, op, T, T, x, ddof, (const f::S* x, const int* ddof), ())
#define LIST(...) __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)

namespace f = truevec::fortran;
