// The calls of softmax and the norms: their checks, and the recipe that each follows.

#include <numeric>

#include "core/layers/operands.hpp"
#include "core/layers/rows.hpp"

namespace truevec::detail {
namespace {

using Kind = LayerOperands::Kind;

/// The extents that a norm's other arrays must have.
struct NormShape {
  explicit NormShape(const Tensor& x) {
    if (x.rank() == 0) refuse("x has shape (), and so no axis to normalise");
    axis = x.rank() - 1;
    row.push_back(x.extents[axis]);
    rows.push_back(count_of(std::span(x.extents).first(axis)));
  }

  std::size_t axis;
  SmallShape row;
  SmallShape rows;
};

}  // namespace

void run(Context& context, const SoftmaxCall& call) {
  const Composer composer(context, call.log ? "log_softmax" : "softmax");
  LayerOperands operands(composer);
  const Tensor& x = operands.input("x", call.x);
  const Tensor& gradient = operands.input("the gradient", call.gradient);
  const Tensor& out = operands.output("out", call.out, Kind::floats, &x);
  const std::size_t axis = axis_number(call.axis, x.extents);
  operands.expect(gradient, x.extents);
  operands.expect(out, x.extents);
  operands.bring();

  const Recipe forward = call.log ? Recipe::log_softmax : Recipe::softmax;
  const Recipe backward = call.log ? Recipe::log_softmax_gradient : Recipe::softmax_gradient;
  run_rows(composer, call.gradient ? backward : forward, {x, gradient, out}, {axis});
  operands.finish();
}

void run(Context& context, const NormCall& call) {
  const Composer composer(context, call.centred ? "layer_norm" : "rms_norm");
  LayerOperands operands(composer);
  const Tensor& x = operands.input("x", call.x);
  const Tensor& weight = operands.input("weight", call.weight, Kind::floats, 1);
  const Tensor& bias = operands.input("bias", call.bias);
  const Tensor& out = operands.output("out", call.out, Kind::floats, &x);
  const Tensor& mean = operands.output("mean", call.mean, Kind::reals);
  const Tensor& factor = operands.output("factor", call.factor, Kind::reals);
  if (!(call.eps >= 0)) refuse("eps is " + std::to_string(call.eps) + ", but must be 0 or more");
  const NormShape shape(x);
  operands.expect(out, x.extents);
  for (const Tensor* vector : {&weight, &bias}) operands.expect(*vector, shape.row);
  for (const Tensor* vector : {&mean, &factor}) operands.expect(*vector, shape.rows);
  operands.bring();

  for (const Tensor* vector : {&mean, &factor}) {
    if (x.size() == 0 && !vector->is_constant()) composer.clear(*vector);
  }
  run_rows(composer, Recipe::norm, {x, {}, out, weight, bias, {mean, factor}},
           {shape.axis, call.centred, call.eps});
  operands.finish();
}

void run(Context& context, const NormGradientCall& call) {
  const Composer composer(context, call.centred ? "layer_norm" : "rms_norm");
  LayerOperands operands(composer);
  const Tensor& gradient = operands.input("the gradient", call.gradient);
  const Tensor& x = operands.input("x", call.x);
  const Tensor& weight = operands.input("weight", call.weight, Kind::floats, 1);
  const Tensor& mean = operands.input("mean", call.mean, Kind::reals);
  const Tensor& factor = operands.input("factor", call.factor, Kind::reals);
  const Tensor& of_x = operands.output("the gradient of x", call.of_x);
  const Tensor& of_weight = operands.output("the gradient of weight", call.of_weight);
  const Tensor& of_bias = operands.output("the gradient of bias", call.of_bias);
  if (call.centred && !call.mean) refuse("the gradients of layer_norm need each row's mean");
  const NormShape shape(x);
  for (const Tensor* array : {&gradient, &of_x}) operands.expect(*array, x.extents);
  for (const Tensor* vector : {&weight, &of_weight, &of_bias}) operands.expect(*vector, shape.row);
  for (const Tensor* vector : {&mean, &factor}) operands.expect(*vector, shape.rows);
  operands.bring();

  const Tensor terms = call.of_weight ? composer.make(Type::f32, x.extents) : Tensor();
  run_rows(composer, Recipe::norm_gradient, {x, gradient, of_x, weight, {}, {mean, factor}, terms},
           {shape.axis, call.centred});
  SmallShape others(shape.axis, 0);
  std::iota(others.begin(), others.end(), 0);
  if (call.of_weight) composer.reduce_to(of_weight, Op::sum, others, terms);
  if (call.of_bias) composer.reduce_to(of_bias, Op::sum, others, gradient);
  operands.finish();
}

}  // namespace truevec::detail
