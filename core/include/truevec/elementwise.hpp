#pragma once

// Elementwise operations. Each gives the same bits on every backend, NaN payloads aside: IEEE
// round-to-nearest with subnormals, nothing contracted, integers wrapping. 16-bit reals compute in
// `float` and round the result.
//
// Arrays have one length and one element type. `out` may be the very same view as an input, or
// interleave with it at an equal stride; any other overlap is refused. A call on device memory
// alone is queued; one that touches host memory has finished when it returns.

#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec {
namespace detail {

template <class Out, class Alpha = int, class Beta = int>
void map(Context& context, Op op, RawView x, RawView y, Out& out, Alpha alpha = 0, Beta beta = 0) {
  using T = ElementOf<Out>;
  run(context, MapCall{op, type_of<T>, x, y, raw(out), Scalar(static_cast<T>(alpha)),
                       Scalar(static_cast<T>(beta))});
}

}  // namespace detail

/// out[i] = x[i] + y[i]
template <detail::Array X, detail::Like<X> Y, detail::OutputLike<X> Out>
void add(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map(context, detail::Op::add, detail::raw(x), detail::raw(y), out);
}

/// out[i] = x[i] - y[i]
template <detail::Array X, detail::Like<X> Y, detail::OutputLike<X> Out>
void subtract(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map(context, detail::Op::subtract, detail::raw(x), detail::raw(y), out);
}

/// out[i] = x[i] * y[i]
template <detail::Array X, detail::Like<X> Y, detail::OutputLike<X> Out>
void multiply(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map(context, detail::Op::multiply, detail::raw(x), detail::raw(y), out);
}

/// out[i] = d * d, where d = x[i] - y[i]
template <detail::Array X, detail::Like<X> Y, detail::OutputLike<X> Out>
void squared_difference(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map(context, detail::Op::squared_difference, detail::raw(x), detail::raw(y), out);
}

/// out[i] = alpha * x[i]
template <detail::Array X, detail::ScalarFor<X> Alpha, detail::OutputLike<X> Out>
void scale(Context& context, Alpha alpha, X&& x, Out&& out) {
  detail::map(context, detail::Op::scale, detail::raw(x), {}, out, alpha);
}

/// out[i] = fma(alpha, x[i], beta * y[i])
template <detail::Array X, detail::ScalarFor<X> Alpha, detail::ScalarFor<X> Beta, detail::Like<X> Y,
          detail::OutputLike<X> Out>
void axpby(Context& context, Alpha alpha, X&& x, Beta beta, Y&& y, Out&& out) {
  detail::map(context, detail::Op::axpby, detail::raw(x), detail::raw(y), out, alpha, beta);
}

/// out[i] = value
template <detail::Array Out, detail::ScalarFor<Out> Value>
requires detail::OutputLike<Out, Out>
void fill(Context& context, Value value, Out&& out) {
  detail::map(context, detail::Op::fill, {}, {}, out, value);
}

/// out[i] = x[i], bit for bit, from any memory to any memory.
template <detail::Array X, detail::OutputLike<X> Out>
void copy(Context& context, X&& x, Out&& out) {
  detail::map(context, detail::Op::copy, detail::raw(x), {}, out);
}

}  // namespace truevec
