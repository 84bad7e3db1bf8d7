#pragma once

// Reductions. Each has a form that waits and returns the value, and one that writes it to `out`, an
// array of one element. On device memory alone the second form is queued: it does not wait or
// allocate, and a CUDA graph can capture it.
//
// Where the context is exact, `sum`, `dot`, `norm` and the distances of reals are the true value of
// the whole formula, rounded once to nearest-even; nothing overflows or underflows on the way.
// Integer results wrap. A sum of nothing is 0.

#include <cstdint>

#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec {
namespace detail {

template <class X>
void reduce(Context& context, Op op, X& x, RawView y, RawView out) {
  run(context, ReduceCall{op, type_of<ElementOf<X>>, Form::rounded, raw(x), y, out});
}

/// Runs `write` on a one-element host array and returns that element.
template <class Result>
Result returned(auto write) {
  Result result{};
  write(View<Result>(&result, 1));
  return result;
}

template <class X>
using SumOf = Sum<ElementOf<X>>;

}  // namespace detail

/// The sum of x[i].
template <detail::Array X, detail::OutputOf<detail::SumOf<X>> Out>
void sum(Context& context, X&& x, Out&& out) {
  detail::reduce(context, detail::Op::sum, x, {}, detail::raw(out));
}
template <detail::Array X>
detail::SumOf<X> sum(Context& context, X&& x) {
  return detail::returned<detail::SumOf<X>>([&](auto out) { truevec::sum(context, x, out); });
}

/// The sum of x[i] * y[i].
template <detail::Array X, detail::Like<X> Y, detail::OutputOf<detail::SumOf<X>> Out>
void dot(Context& context, X&& x, Y&& y, Out&& out) {
  detail::reduce(context, detail::Op::dot, x, detail::raw(y), detail::raw(out));
}
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> dot(Context& context, X&& x, Y&& y) {
  return detail::returned<detail::SumOf<X>>([&](auto out) { truevec::dot(context, x, y, out); });
}

/// The square root of the sum of x[i]^2.
template <detail::RealArray X, detail::OutputOf<detail::SumOf<X>> Out>
void norm(Context& context, X&& x, Out&& out) {
  detail::reduce(context, detail::Op::norm, x, {}, detail::raw(out));
}
template <detail::RealArray X>
detail::SumOf<X> norm(Context& context, X&& x) {
  return detail::returned<detail::SumOf<X>>([&](auto out) { truevec::norm(context, x, out); });
}

/// The sum of (x[i] - y[i])^2.
template <detail::Array X, detail::Like<X> Y, detail::OutputOf<detail::SumOf<X>> Out>
void squared_distance(Context& context, X&& x, Y&& y, Out&& out) {
  detail::reduce(context, detail::Op::squared_distance, x, detail::raw(y), detail::raw(out));
}
template <detail::Array X, detail::Like<X> Y>
detail::SumOf<X> squared_distance(Context& context, X&& x, Y&& y) {
  return detail::returned<detail::SumOf<X>>(
      [&](auto out) { truevec::squared_distance(context, x, y, out); });
}

/// The square root of the sum of (x[i] - y[i])^2.
template <detail::RealArray X, detail::Like<X> Y, detail::OutputOf<detail::SumOf<X>> Out>
void distance(Context& context, X&& x, Y&& y, Out&& out) {
  detail::reduce(context, detail::Op::distance, x, detail::raw(y), detail::raw(out));
}
template <detail::RealArray X, detail::Like<X> Y>
detail::SumOf<X> distance(Context& context, X&& x, Y&& y) {
  return detail::returned<detail::SumOf<X>>(
      [&](auto out) { truevec::distance(context, x, y, out); });
}

/// The least element. NaN wins, -0 is below +0, and an empty array is an error.
template <detail::Array X, detail::OutputOf<detail::ElementOf<X>> Out>
void min(Context& context, X&& x, Out&& out) {
  detail::reduce(context, detail::Op::min, x, {}, detail::raw(out));
}
template <detail::Array X>
detail::ElementOf<X> min(Context& context, X&& x) {
  return detail::returned<detail::ElementOf<X>>([&](auto out) { truevec::min(context, x, out); });
}

/// The greatest element. NaN wins, +0 is above -0, and an empty array is an error.
template <detail::Array X, detail::OutputOf<detail::ElementOf<X>> Out>
void max(Context& context, X&& x, Out&& out) {
  detail::reduce(context, detail::Op::max, x, {}, detail::raw(out));
}
template <detail::Array X>
detail::ElementOf<X> max(Context& context, X&& x) {
  return detail::returned<detail::ElementOf<X>>([&](auto out) { truevec::max(context, x, out); });
}

/// The lowest index at which `min` is found.
template <detail::Array X, detail::OutputOf<std::int64_t> Out>
void argmin(Context& context, X&& x, Out&& out) {
  detail::reduce(context, detail::Op::argmin, x, {}, detail::raw(out));
}
template <detail::Array X>
std::int64_t argmin(Context& context, X&& x) {
  return detail::returned<std::int64_t>([&](auto out) { truevec::argmin(context, x, out); });
}

/// The lowest index at which `max` is found.
template <detail::Array X, detail::OutputOf<std::int64_t> Out>
void argmax(Context& context, X&& x, Out&& out) {
  detail::reduce(context, detail::Op::argmax, x, {}, detail::raw(out));
}
template <detail::Array X>
std::int64_t argmax(Context& context, X&& x) {
  return detail::returned<std::int64_t>([&](auto out) { truevec::argmax(context, x, out); });
}

}  // namespace truevec
