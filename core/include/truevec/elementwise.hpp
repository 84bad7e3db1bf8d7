#pragma once

// Elementwise operations. Each gives the same bits on every backend, NaN payloads aside: IEEE
// round-to-nearest with subnormals, nothing contracted, integers wrapping. 16-bit reals compute in
// `float` and round the result.
//
// Arrays have one element type. Vectors have one length; where any array is an NdView, the inputs
// broadcast to the shape of `out`, as in NumPy. `out` may be the very same view as an input, or
// interleave with it at an equal stride; any other overlap is refused. A call on device memory
// alone is queued; one that touches host memory has finished when it returns.

#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec {
namespace detail {

/// Inputs that the operation does not take are ignored.
template <class X, class Y, class Out, class Alpha = int, class Beta = int>
void map_arrays(Context& context, Op op, X& x, Y& y, Out& out, Alpha alpha = 0, Beta beta = 0) {
  using T = ElementOf<Out>;
  if constexpr (Vector<X> && Vector<Y> && Vector<Out>) {
    check_same_length("x", raw(x), "out", raw(out));
    check_same_length("y", raw(y), "out", raw(out));
  }
  run(context, MapCall{op, type_of<T>, raw_array(as_nd_view(x)), raw_array(as_nd_view(y)),
                       raw_array(as_nd_view(out)), Scalar(static_cast<T>(alpha)),
                       Scalar(static_cast<T>(beta))});
}

/// `float`, `float16` or `bfloat16`.
template <class A>
concept FloatArray = Array<A> && std::same_as < Sum<ElementOf<A>>,
float > ;

}  // namespace detail

/// out[i] = x[i] + y[i]
template <detail::Array X, detail::Like<X> Y, detail::OutputLike<X> Out>
void add(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map_arrays(context, detail::Op::add, x, y, out);
}

/// out[i] = x[i] - y[i]
template <detail::Array X, detail::Like<X> Y, detail::OutputLike<X> Out>
void subtract(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map_arrays(context, detail::Op::subtract, x, y, out);
}

/// out[i] = x[i] * y[i]
template <detail::Array X, detail::Like<X> Y, detail::OutputLike<X> Out>
void multiply(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map_arrays(context, detail::Op::multiply, x, y, out);
}

/// out[i] = x[i] / y[i]
template <detail::RealArray X, detail::Like<X> Y, detail::OutputLike<X> Out>
void divide(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map_arrays(context, detail::Op::divide, x, y, out);
}

/// out[i] = d * d, where d = x[i] - y[i]
template <detail::Array X, detail::Like<X> Y, detail::OutputLike<X> Out>
void squared_difference(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map_arrays(context, detail::Op::squared_difference, x, y, out);
}

/// out[i] = alpha * x[i]
template <detail::Array X, detail::ScalarFor<X> Alpha, detail::OutputLike<X> Out>
void scale(Context& context, Alpha alpha, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::scale, x, x, out, alpha);
}

/// out[i] = fma(alpha, x[i], beta * y[i])
template <detail::Array X, detail::ScalarFor<X> Alpha, detail::ScalarFor<X> Beta, detail::Like<X> Y,
          detail::OutputLike<X> Out>
void axpby(Context& context, Alpha alpha, X&& x, Beta beta, Y&& y, Out&& out) {
  detail::map_arrays(context, detail::Op::axpby, x, y, out, alpha, beta);
}

/// out[i] = the square root of x[i], correctly rounded
template <detail::RealArray X, detail::OutputLike<X> Out>
void sqrt(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::sqrt, x, x, out);
}

/// out[i] = the exponential of x[i], correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void exp(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::exp, x, x, out);
}

/// out[i] = the natural logarithm of x[i], correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void log(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::log, x, x, out);
}

/// out[i] = the hyperbolic tangent of x[i], correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void tanh(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::tanh, x, x, out);
}

/// out[i] = the error function of x[i], correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void erf(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::erf, x, x, out);
}

/// out[i] = the sine of x[i], in radians, correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void sin(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::sin, x, x, out);
}

/// out[i] = the cosine of x[i], in radians, correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void cos(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::cos, x, x, out);
}

/// out[i] = the tangent of x[i], in radians, correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void tan(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::tan, x, x, out);
}

/// out[i] = the inverse tangent of x[i], correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void atan(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::atan, x, x, out);
}

/// out[i] = 2 to the power x[i], correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void exp2(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::exp2, x, x, out);
}

/// out[i] = exp(x[i]) - 1, correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void expm1(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::expm1, x, x, out);
}

/// out[i] = the logarithm of x[i] to base 2, correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void log2(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::log2, x, x, out);
}

/// out[i] = the logarithm of x[i] to base 10, correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void log10(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::log10, x, x, out);
}

/// out[i] = log(1 + x[i]), correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void log1p(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::log1p, x, x, out);
}

/// out[i] = 1 / sqrt(x[i]), correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void rsqrt(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::rsqrt, x, x, out);
}

/// out[i] = 1 / (1 + exp(-x[i])), correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void sigmoid(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::sigmoid, x, x, out);
}

/// out[i] = the inverse error function of x[i], correctly rounded
template <detail::FloatArray X, detail::OutputLike<X> Out>
void erfinv(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::erfinv, x, x, out);
}

/// out[i] = x[i] to the power y[i], correctly rounded, with the special cases of C's `pow`
template <detail::FloatArray X, detail::Like<X> Y, detail::OutputLike<X> Out>
void pow(Context& context, X&& x, Y&& y, Out&& out) {
  detail::map_arrays(context, detail::Op::pow, x, y, out);
}

/// out[i] = value
template <detail::Array Out, detail::ScalarFor<Out> Value>
requires detail::OutputLike<Out, Out>
void fill(Context& context, Value value, Out&& out) {
  detail::map_arrays(context, detail::Op::fill, out, out, out, value);
}

/// out[i] = x[i], bit for bit, from any memory to any memory.
template <detail::Array X, detail::OutputLike<X> Out>
void copy(Context& context, X&& x, Out&& out) {
  detail::map_arrays(context, detail::Op::copy, x, x, out);
}

}  // namespace truevec
