// Elementwise operations.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <stdexcept>

#include "python/src/copies.hpp"
#include "python/src/imports.hpp"
#include "python/src/module.hpp"

namespace truevec::python {
namespace {

/// Inputs broadcast to the shape of `out`, which never does.
void check_fits(const Operand& input, const Operand& out) {
  const Extents from = input.shape();
  const auto fits = [](std::int64_t a, std::int64_t b) { return a == b || a == 1; };
  if (from.size() <= out.shape().size() &&
      std::ranges::equal(from, out.shape().last(from.size()), fits)) {
    return;
  }
  check_same_shape(input, out);
}

nb::object map(std::string_view name, nb::handle alpha, nb::handle x, nb::handle beta, nb::handle y,
               nb::handle out, BackendName backend) {
  const detail::Operation& map = named(detail::maps, name);
  Call call = read_inputs(map, x, y, !map.takes(Type::i64));
  if (call.x) check_takes(map, call.x->type(), name);
  if (call.x && out.is_none()) {
    call.out.emplace("out", call.x->empty_like(call.shape), Access::initialise);
  } else {
    call.out.emplace("out", out, Access::write);
  }
  const Operand& target = *call.out;
  if (call.x) {
    const bool transfer = map.op == detail::Op::copy && !(call.x->gpu() && target.gpu());
    if (!transfer) check_same_device(*call.x, target);
    check_same_type(*call.x, target);
    check_fits(*call.x, target);
  }
  if (call.y) check_fits(*call.y, target);
  call.shape.assign(target.shape().begin(), target.shape().end());

  const Type type = target.type();
  const detail::Scalar a = to_scalar(type, alpha);
  const detail::Scalar b = to_scalar(type, beta);
  in_place_or_copied(call, [&] {
    execute(call, backend, [&](Context& context) {
      detail::run(context,
                  detail::MapCall{map.op, type, raw(call.x), raw(call.y), target.raw(), a, b});
    });
  });
  const bool labelled = call.x && out.is_none() &&
                        (call.x->may_have_labels() || (call.y && call.y->may_have_labels()));
  return labelled ? invoke(imports.relabel, target.array(), x, y) : target.array();
}

/// `seed` and `start` have been brought into the range of their type.
nb::object draw(std::string_view name, nb::handle out, std::int64_t seed, std::int64_t start,
                BackendName backend) {
  const detail::Operation& random = named(detail::maps, name);
  Call call;
  const Operand& target = call.out.emplace("out", out, Access::write);
  check_takes(random, target.type(), name);
  call.shape.assign(target.shape().begin(), target.shape().end());
  in_place_or_copied(call, [&] {
    execute(call, backend, [&](Context& context) {
      detail::run(context,
                  detail::MapCall{random.op, target.type(), raw(call.x), raw(call.y), target.raw(),
                                  detail::Scalar(seed), detail::Scalar(start)});
    });
  });
  return target.array();
}

/// The number as an array without axes, of the library, device and type of `like`.
nb::object scalar_like(nb::handle number, nb::handle like, BackendName backend) {
  const Operand model("the array", like, Access::read);
  check_takes(detail::facts(detail::Op::pow), model.type(), "pow");
  const detail::Scalar value = to_scalar(model.type(), number);
  Call call;
  const Operand& made = call.out.emplace("out", model.empty({}, model.type()), Access::initialise);
  execute(call, backend, [&](Context& context) {
    detail::run(context, detail::MapCall{detail::Op::fill, made.type(), {}, {}, made.raw(), value});
  });
  return made.array();
}

}  // namespace

void define_elementwise(nb::module_& module) {
  module.def("map", map, nb::arg("name"), any("alpha"), any("x"), any("beta"), any("y"), any("out"),
             any("backend"));
  module.def("draw", draw, nb::arg("name"), any("out"), nb::arg("seed"), nb::arg("start"),
             any("backend"));
  module.def("scalar_like", scalar_like, any("number"), any("like"), any("backend"));
}

}  // namespace truevec::python
