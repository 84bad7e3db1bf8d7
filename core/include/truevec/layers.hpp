#pragma once

// Layers of neural networks, with PyTorch's shapes and the same bits on every exact backend.
// `conv` rounds each output once. The others are fixed sequences of exact steps, which
// docs/layers.md lists. Their arrays are of `float` or the 16-bit types, and these may be mixed.

#include "truevec/context.hpp"
#include "truevec/detail/layer_calls.hpp"
#include "truevec/elementwise.hpp"

namespace truevec {
namespace detail {

template <class A>
concept FloatOutput = FloatArray<A> && RealOutput<A>;

}  // namespace detail

/// exp(x) over its sum along an axis. `out` may be the very same view as `x`, here and in the
/// norms.
template <detail::FloatArray X, detail::FloatOutput Out>
void softmax(Context& context, X&& x, Out&& out, std::int64_t axis = -1) {
  using detail::as_nd_view, detail::typed;
  detail::run(context,
              detail::SoftmaxCall{false, axis, typed(as_nd_view(x)), typed(as_nd_view(out))});
}

template <detail::FloatArray X, detail::FloatOutput Out>
void log_softmax(Context& context, X&& x, Out&& out, std::int64_t axis = -1) {
  using detail::as_nd_view, detail::typed;
  detail::run(context,
              detail::SoftmaxCall{true, axis, typed(as_nd_view(x)), typed(as_nd_view(out))});
}

/// (x - mean) / sqrt(variance + eps) along the last axis.
template <detail::FloatArray X, detail::FloatOutput Out>
void layer_norm(Context& context, X&& x, Out&& out, double eps = 1e-5) {
  using detail::as_nd_view, detail::typed;
  detail::run(context,
              detail::NormCall{true, eps, typed(as_nd_view(x)), {}, {}, typed(as_nd_view(out))});
}

/// The same, times the vector `weight` and plus the vector `bias`.
template <detail::FloatArray X, detail::FloatArray W, detail::FloatArray B, detail::FloatOutput Out>
void layer_norm(Context& context, X&& x, W&& weight, B&& bias, Out&& out, double eps = 1e-5) {
  using detail::as_nd_view, detail::typed;
  detail::run(context, detail::NormCall{true, eps, typed(as_nd_view(x)), typed(as_nd_view(weight)),
                                        typed(as_nd_view(bias)), typed(as_nd_view(out))});
}

/// x / sqrt(mean of squares + eps) along the last axis.
template <detail::FloatArray X, detail::FloatOutput Out>
void rms_norm(Context& context, X&& x, Out&& out, double eps = 1e-5) {
  using detail::as_nd_view, detail::typed;
  detail::run(context,
              detail::NormCall{false, eps, typed(as_nd_view(x)), {}, {}, typed(as_nd_view(out))});
}

template <detail::FloatArray X, detail::FloatArray W, detail::FloatOutput Out>
void rms_norm(Context& context, X&& x, W&& weight, Out&& out, double eps = 1e-5) {
  using detail::as_nd_view, detail::typed;
  detail::run(context, detail::NormCall{false, eps, typed(as_nd_view(x)), typed(as_nd_view(weight)),
                                        std::nullopt, typed(as_nd_view(out))});
}

/// softmax(scale q k') v, in memory that is linear in the lengths. The shapes are (..., heads,
/// queries, depth), (..., key heads, keys, depth) and (..., key heads, keys, width). Neighbouring
/// heads share a key head, and earlier axes broadcast. A query that sees no key gives zeros.
template <detail::FloatArray Q, detail::FloatArray K, detail::FloatArray V, detail::FloatOutput Out>
void attention(Context& context, Q&& q, K&& k, V&& v, Out&& out,
               const AttentionOptions& options = {}) {
  using detail::as_nd_view, detail::typed;
  detail::run(context, detail::AttentionCall{typed(as_nd_view(q)), typed(as_nd_view(k)),
                                             typed(as_nd_view(v)), std::nullopt, options,
                                             typed(as_nd_view(out))});
}

/// The mask broadcasts to (..., heads, queries, keys). One of `int32_t` hides a key where it is 0.
/// A real one is added to the scores, and hides a key where it is -infinity or its type's least
/// value. A hidden key has no effect, whatever it holds.
template <detail::FloatArray Q, detail::FloatArray K, detail::FloatArray V, detail::Array Mask,
          detail::FloatOutput Out>
void attention(Context& context, Q&& q, K&& k, V&& v, Mask&& mask, Out&& out,
               const AttentionOptions& options = {}) {
  using detail::as_nd_view, detail::typed;
  detail::run(context, detail::AttentionCall{typed(as_nd_view(q)), typed(as_nd_view(k)),
                                             typed(as_nd_view(v)), typed(as_nd_view(mask)), options,
                                             typed(as_nd_view(out))});
}

/// Convolution over 1 to 3 axes, as in neural networks: the filter is not flipped. `x` is (images,
/// channels, ...) or one image, and `w` is (filters, channels / groups, ...).
template <detail::RealArray X, detail::Like<X> W, detail::RealOutput Out>
void conv(Context& context, X&& x, W&& w, Out&& out, const ConvOptions& options = {}) {
  using detail::as_nd_view, detail::typed;
  detail::run(context, detail::ConvCall{detail::ConvCall::Wanted::y, typed(as_nd_view(x)),
                                        typed(as_nd_view(w)), typed(as_nd_view(out)), std::nullopt,
                                        options});
}

/// Each filter's bias is one more term of its exact sums.
template <detail::RealArray X, detail::Like<X> W, detail::RealArray B, detail::OutputLike<B> Out>
void conv(Context& context, X&& x, W&& w, B&& bias, Out&& out, const ConvOptions& options = {}) {
  using detail::as_nd_view, detail::typed;
  detail::run(context, detail::ConvCall{detail::ConvCall::Wanted::y, typed(as_nd_view(x)),
                                        typed(as_nd_view(w)), typed(as_nd_view(out)),
                                        typed(as_nd_view(bias)), options});
}

}  // namespace truevec
