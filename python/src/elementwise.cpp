// Elementwise operations.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "python/src/call.hpp"
#include "python/src/module.hpp"

namespace truevec::python {
namespace {

nb::object map(std::string_view name, nb::handle alpha, nb::handle x, nb::handle beta, nb::handle y,
               nb::handle out, BackendName backend) {
  const detail::Operation& map = named(detail::maps, name);
  Call call = read_inputs(map, x, y);
  if (call.x && out.is_none()) {
    call.out.emplace("out", call.x->empty_like(), Access::initialise);
  } else {
    call.out.emplace("out", out, Access::write);
  }
  if (call.x) {
    const bool transfer = map.op == detail::Op::copy && !(call.x->gpu() && call.out->gpu());
    if (!transfer) check_same_device(*call.x, *call.out);
    check_same_type(*call.x, *call.out);
    check_same_shape(*call.x, *call.out);
  }

  const Type type = call.out->type();
  const detail::Scalar scalars[] = {to_scalar(type, alpha), to_scalar(type, beta)};
  const auto views = as_vectors({pointer(call.x), pointer(call.y), pointer(call.out)}, false);
  const detail::MapCall raw{map.op, type, views[0], views[1], views[2], scalars[0], scalars[1]};
  execute(call, backend, [&](Context& context) { detail::run(context, raw); });
  return call.out->array();
}

}  // namespace

void define_elementwise(nb::module_& module) {
  module.def("map", map, nb::arg("name"), any("alpha"), any("x"), any("beta"), any("y"), any("out"),
             any("backend"));
}

}  // namespace truevec::python
