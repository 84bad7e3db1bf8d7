// Layers and their gradients. A gradient's arrays are all given, and None leaves an output out.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <stdexcept>

#include "core/layers/shapes.hpp"
#include "core/layers/single_steps.hpp"
#include "python/src/call.hpp"
#include "python/src/module.hpp"

namespace truevec::python {
namespace {

using detail::OptionalArray;
using detail::TypedArray;

/// The arrays of a layer. The first gives the library and the device.
class Layer {
 public:
  Layer(const char* layer, const char* name, nb::handle array, bool takes_doubles = false)
      : layer_(layer), takes_doubles_(takes_doubles) {
    first = checked(call_.x.emplace(name, array, Access::read));
    check_unlabelled(call_);
  }

  TypedArray input(const char* name, nb::handle array) {
    return checked(add(name, array, Access::read));
  }

  OptionalArray optional(const char* name, nb::handle array, Access access = Access::read) {
    return array.is_none() ? OptionalArray() : checked(add(name, array, access));
  }

  /// What a forward call keeps for its gradients, which may be doubles.
  OptionalArray kept(const char* name, nb::handle array, Access access) {
    return array.is_none() ? OptionalArray() : typed(add(name, array, access));
  }

  OptionalArray mask(nb::handle array) {
    if (array.is_none()) return std::nullopt;
    const Operand& given = add("mask", array, Access::read);
    if (given.type_text().starts_with("bool") || facts(given.type()).sum == Type::f32)
      return typed(given);
    throw nb::type_error(
        ("mask has dtype " + given.type_text() + ", but must be bool, float32, float16 or bfloat16")
            .c_str());
  }

  /// The array `out`, or a new one of the first array's type.
  TypedArray output(nb::handle out, Extents shape) {
    if (out.is_none()) {
      make_out(call_, shape, first.type);
    } else {
      check_same_device(call_.x.value(), call_.out.emplace("out", out, Access::write));
    }
    // It may be an input.
    call_.may_stop = out.is_none();
    return checked(call_.out.value());
  }

  /// Returns the output, if there is one.
  nb::object run(const auto& job, BackendName backend = {}) {
    execute(call_, backend, [&](Context& context) { detail::run(context, job); });
    return call_.out ? call_.out->array() : nb::none();
  }

  TypedArray first{};

 private:
  static TypedArray typed(const Operand& operand) { return {operand.raw(), operand.type()}; }

  const Operand& add(const char* name, nb::handle array, Access access) {
    const Operand& operand = call_.others.emplace_front(name, array, access);
    check_same_device(call_.x.value(), operand);
    return operand;
  }

  [[nodiscard]] TypedArray checked(const Operand& operand) const {
    const Type sum = facts(operand.type()).sum;
    if (sum == Type::f32 || (sum == Type::f64 && takes_doubles_)) return typed(operand);
    throw nb::type_error((std::string(layer_) + " takes " + (takes_doubles_ ? "float64, " : "") +
                          "float32, float16 or bfloat16, but " + operand.name() + " has dtype " +
                          operand.type_text())
                             .c_str());
  }

  const char* layer_;
  bool takes_doubles_;
  Call call_;
};

nb::object softmax(nb::handle x, std::int64_t axis, bool log, nb::handle out, BackendName backend) {
  Layer layer(log ? "log_softmax" : "softmax", "x", x);
  const TypedArray result = layer.output(out, layer.first.array.extents);
  return layer.run(detail::SoftmaxCall{log, axis, layer.first, result}, backend);
}

nb::object softmax_gradient(nb::handle gradient, nb::handle y, std::int64_t axis, bool log,
                            nb::handle out) {
  Layer layer("softmax's gradient", "the gradient", gradient);
  return layer.run(detail::SoftmaxCall{log, axis, layer.input("y", y),
                                       layer.output(out, layer.first.array.extents), layer.first});
}

nb::object norm(nb::handle x, nb::handle weight, nb::handle bias, double eps, bool centred,
                nb::handle out, nb::handle mean, nb::handle factor, BackendName backend) {
  Layer layer(centred ? "layer_norm" : "rms_norm", "x", x);
  return layer.run(
      detail::NormCall{centred, eps, layer.first, layer.optional("weight", weight),
                       layer.optional("bias", bias), layer.output(out, layer.first.array.extents),
                       layer.kept("mean", mean, Access::write),
                       layer.kept("factor", factor, Access::write)},
      backend);
}

void norm_gradients(nb::handle gradient, nb::handle x, nb::handle weight, nb::handle mean,
                    nb::handle factor, bool centred, nb::handle of_x, nb::handle of_weight,
                    nb::handle of_bias) {
  Layer layer("a norm's gradient", "the gradient", gradient);
  layer.run(detail::NormGradientCall{
      centred, layer.first, layer.input("x", x), layer.optional("weight", weight),
      layer.kept("mean", mean, Access::read), layer.kept("factor", factor, Access::read).value(),
      layer.optional("of_x", of_x, Access::write),
      layer.optional("of_weight", of_weight, Access::write),
      layer.optional("of_bias", of_bias, Access::write)});
}

detail::AttentionCall attention_inputs(Layer& layer, nb::handle k, nb::handle v, nb::handle mask,
                                       nb::handle causal, std::optional<double> scale) {
  return {layer.first,      layer.input("k", k),      layer.input("v", v),
          layer.mask(mask), {is_true(causal), scale}, {}};
}

nb::object attention(nb::handle q, nb::handle k, nb::handle v, nb::handle mask, nb::handle causal,
                     std::optional<double> scale, nb::handle out, nb::handle stats,
                     BackendName backend) {
  Layer layer("attention", "q", q);
  detail::AttentionCall call = attention_inputs(layer, k, v, mask, causal, scale);
  call.out = layer.output(out, attention_shape(call));
  call.stats = layer.kept("stats", stats, Access::write);
  return layer.run(call, backend);
}

void attention_gradients(nb::handle gradient, nb::handle q, nb::handle k, nb::handle v,
                         nb::handle mask, nb::handle causal, std::optional<double> scale,
                         nb::handle out, nb::handle stats, nb::handle of_q, nb::handle of_k,
                         nb::handle of_v, nb::handle of_mask) {
  Layer layer("attention", "q", q);
  detail::AttentionCall call = attention_inputs(layer, k, v, mask, causal, scale);
  call.out = layer.input("out", out);
  call.stats = layer.kept("stats", stats, Access::read);
  layer.run(detail::AttentionGradientCall{
      call, layer.input("the gradient", gradient), layer.optional("of_q", of_q, Access::write),
      layer.optional("of_k", of_k, Access::write), layer.optional("of_v", of_v, Access::write),
      layer.optional("of_mask", of_mask, Access::write)});
}

/// A number, or a sequence of them.
detail::PerAxis per_axis(const char* name, nb::handle given) {
  detail::PerAxis numbers;
  const auto add = [&](nb::handle item) {
    std::int64_t number = 0;
    if (!PyIndex_Check(item.ptr()) || !nb::try_cast(item, number)) {
      throw nb::type_error(
          (name + (" is " + std::string(nb::repr(given).c_str())) + ", but must be whole numbers")
              .c_str());
    }
    numbers.push_back(number);
  };
  if (PySequence_Check(given.ptr()) == 0) {
    add(given);
  } else {
    for (const nb::handle item : given) add(item);
  }
  return numbers;
}

ConvOptions conv_options(nb::handle stride, nb::handle padding, nb::handle dilation,
                         std::int64_t groups) {
  ConvOptions options{per_axis("stride", stride), {0}, per_axis("dilation", dilation), groups};
  if (!nb::isinstance<nb::str>(padding)) {
    options.padding = per_axis("padding", padding);
    return options;
  }
  const auto word = nb::cast<std::string_view>(padding);
  options.same_size = word == "same";
  if (options.same_size || word == "valid") return options;
  throw std::invalid_argument("padding is '" + std::string(word) +
                              "', but must be 'same', 'valid' or whole numbers");
}

using Wanted = detail::ConvCall::Wanted;

nb::object conv(nb::handle x, nb::handle w, nb::handle bias, nb::handle stride, nb::handle padding,
                nb::handle dilation, std::int64_t groups, nb::handle out, BackendName backend) {
  Layer layer("conv", "x", x, true);
  detail::ConvCall call{Wanted::y,
                        layer.first,
                        layer.input("w", w),
                        {},
                        layer.optional("bias", bias),
                        conv_options(stride, padding, dilation, groups)};
  call.y = layer.output(out, conv_shape(call));
  return layer.run(call, backend);
}

void conv_input_gradient(nb::handle gradient, nb::handle w, nb::handle bias, nb::handle stride,
                         nb::handle padding, nb::handle dilation, std::int64_t groups,
                         nb::handle of_x) {
  Layer layer("conv", "the gradient", gradient, true);
  layer.run(detail::ConvCall{Wanted::x, layer.optional("of_x", of_x, Access::write).value(),
                             layer.input("w", w), layer.first, layer.optional("bias", bias),
                             conv_options(stride, padding, dilation, groups)});
}

void conv_weight_gradient(nb::handle gradient, nb::handle x, nb::handle stride, nb::handle padding,
                          nb::handle dilation, std::int64_t groups, nb::handle of_w) {
  Layer layer("conv", "the gradient", gradient, true);
  layer.run(detail::ConvCall{Wanted::w, layer.input("x", x),
                             layer.optional("of_w", of_w, Access::write).value(), layer.first,
                             std::nullopt, conv_options(stride, padding, dilation, groups)});
}

/// `x` is the first input. The others are arrays or floats.
nb::object step(std::string_view name, nb::handle out, nb::handle x, const nb::args& others) {
  Layer layer("a step", "x", x, true);
  std::vector<detail::StepCall::Input> inputs{{layer.first}};
  for (const nb::handle input : others) {
    if (nb::isinstance<nb::float_>(input)) {
      inputs.push_back({{}, nb::cast<double>(input)});
    } else {
      inputs.push_back({layer.input("an input", input)});
    }
  }
  return layer.run(detail::StepCall{name, layer.output(out, layer.first.array.extents), inputs});
}

}  // namespace

void define_layers(nb::module_& module) {
  module.def("step", step);
  module.def("softmax", softmax, any("x"), nb::arg("axis"), nb::arg("log"), any("out"),
             any("backend"));
  module.def("softmax_gradient", softmax_gradient, any("gradient"), any("y"), nb::arg("axis"),
             nb::arg("log"), any("out"));
  module.def("norm", norm, any("x"), any("weight"), any("bias"), nb::arg("eps"), nb::arg("centred"),
             any("out"), any("mean"), any("factor"), any("backend"));
  module.def("norm_gradients", norm_gradients, any("gradient"), any("x"), any("weight"),
             any("mean"), nb::arg("factor"), nb::arg("centred"), any("of_x"), any("of_weight"),
             any("of_bias"));
  module.def("attention", attention, any("q"), any("k"), any("v"), any("mask"), any("causal"),
             any("scale"), any("out"), any("stats"), any("backend"));
  module.def("attention_gradients", attention_gradients, any("gradient"), any("q"), any("k"),
             any("v"), any("mask"), any("causal"), any("scale"), any("out"), any("stats"),
             any("of_q"), any("of_k"), any("of_v"), any("of_mask"));
  module.def("conv", conv, any("x"), any("w"), any("bias"), any("stride"), any("padding"),
             any("dilation"), nb::arg("groups"), any("out"), any("backend"));
  module.def("conv_input_gradient", conv_input_gradient, any("gradient"), any("w"), any("bias"),
             any("stride"), any("padding"), any("dilation"), nb::arg("groups"), nb::arg("of_x"));
  module.def("conv_weight_gradient", conv_weight_gradient, any("gradient"), any("x"), any("stride"),
             any("padding"), any("dilation"), nb::arg("groups"), nb::arg("of_w"));
}

}  // namespace truevec::python
