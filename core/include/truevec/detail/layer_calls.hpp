#pragma once

// The layers and their gradients as plain data. Each `run` checks its call before it writes.

#include <optional>

#include "truevec/detail/calls.hpp"

namespace truevec {

struct AttentionOptions {
  /// Query i sees only the keys up to i.
  bool causal = false;
  /// By default, one over the root of a query's length.
  std::optional<double> scale{};
};

/// The first three have a number for each spatial axis, or one for all.
struct ConvOptions {
  detail::PerAxis stride{1};
  /// Zeros at both ends.
  detail::PerAxis padding{0};
  detail::PerAxis dilation{1};
  std::int64_t groups = 1;
  /// In place of `padding`: the output is as large as the input. An odd zero goes at the end.
  bool same_size = false;
};

}  // namespace truevec

namespace truevec::detail {

/// The arrays of a layer may differ in type.
struct TypedArray {
  RawArray array;
  Type type;
};
using OptionalArray = std::optional<TypedArray>;

/// It borrows from the view.
template <class T>
TypedArray typed(const NdView<T>& view) {
  return {raw_array(view), type_of<std::remove_const_t<T>>};
}

struct SoftmaxCall {
  bool log;
  std::int64_t axis;
  TypedArray x;
  TypedArray out;
  /// With it, `x` is what the forward call gave, and `out` gets the gradient of that call's input.
  OptionalArray gradient{};
};

/// `layer_norm` if it is `centred`, and else `rms_norm`.
struct NormCall {
  bool centred;
  double eps;
  TypedArray x;
  OptionalArray weight;
  OptionalArray bias;
  TypedArray out;
  /// Vectors that get what the gradients need of each row: its mean, and what it was multiplied by.
  OptionalArray mean{};
  OptionalArray factor{};
};

struct NormGradientCall {
  bool centred;
  TypedArray gradient;
  TypedArray x;
  OptionalArray weight;
  OptionalArray mean;
  TypedArray factor;
  OptionalArray of_x;
  OptionalArray of_weight;
  OptionalArray of_bias;
};

struct AttentionCall {
  TypedArray q;
  TypedArray k;
  TypedArray v;
  OptionalArray mask;
  AttentionOptions options;
  TypedArray out;
  /// Gets what the gradients need: two doubles in place of each row of `out`.
  OptionalArray stats{};
};

/// The gradients have every batch axis of `out`, even where their input was broadcast.
struct AttentionGradientCall {
  /// As it ran. Its outputs are read.
  AttentionCall forward;
  TypedArray gradient;
  OptionalArray of_q;
  OptionalArray of_k;
  OptionalArray of_v;
  OptionalArray of_mask;
};

/// Computes one of the three arrays from the others. For a gradient, `y` is that of the output.
struct ConvCall {
  enum class Wanted { y, x, w };
  Wanted wanted;
  TypedArray x;
  TypedArray w;
  TypedArray y;
  /// For each channel of `y`, or of `x` if that is wanted, as in a transposed convolution.
  OptionalArray bias;
  ConvOptions options;
};

void run(Context& context, const SoftmaxCall& call);
void run(Context& context, const NormCall& call);
void run(Context& context, const NormGradientCall& call);
void run(Context& context, const AttentionCall& call);
void run(Context& context, const AttentionGradientCall& call);
void run(Context& context, const ConvCall& call);

}  // namespace truevec::detail
