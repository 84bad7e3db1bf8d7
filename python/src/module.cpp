// truevec._core: what the package's functions call. _core.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "python/src/call.hpp"
#include "truevec/truevec.hpp"

namespace truevec::python {
namespace {

using detail::Finish;
using detail::Form;
using detail::Op;
using detail::Operation;
using Backend = std::optional<std::string_view>;

const Operation& named(std::span<const Operation> table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &Operation::name);
  if (row == table.end()) throw std::invalid_argument("no operation " + std::string(name));
  return *row;
}

Operand* pointer(std::optional<Operand>& operand) { return operand ? &*operand : nullptr; }

Call read_inputs(int inputs, nb::handle x, nb::handle y) {
  Call call;
  if (inputs > 0) call.x.emplace("x", x, Access::read);
  if (inputs > 1) {
    call.y.emplace("y", y, Access::read);
    check_same_device(*call.x, *call.y);
    check_same_type(*call.x, *call.y);
    check_same_shape(*call.x, *call.y);
  }
  return call;
}

void check_real(std::string_view operation, Type type) {
  if (is_real(type)) return;
  throw nb::type_error(
      (std::string(operation) + " takes a floating-point dtype, not " + name_of(type)).c_str());
}

nb::object map(std::string_view name, nb::handle alpha, nb::handle x, nb::handle beta, nb::handle y,
               nb::handle out, Backend backend) {
  const Operation& map = named(detail::maps, name);
  Call call = read_inputs(map.inputs, x, y);
  if (call.x && out.is_none()) {
    call.out.emplace("out", call.x->empty_like(), Access::initialise);
  } else {
    call.out.emplace("out", out, Access::write);
  }
  if (call.x) {
    const bool transfer = map.op == Op::copy && !(call.x->gpu() && call.out->gpu());
    if (!transfer) check_same_device(*call.x, *call.out);
    check_same_type(*call.x, *call.out);
    check_same_shape(*call.x, *call.out);
  }

  const Type type = call.out->type();
  const detail::Scalar scalars[] = {to_scalar(type, alpha), to_scalar(type, beta)};
  const auto views = as_vectors({pointer(call.x), pointer(call.y), pointer(call.out)}, false);
  const detail::MapCall raw{map.op, type, views[0], views[1], views[2], scalars[0], scalars[1]};
  execute(call, backend.value_or(""), [&](Context& context) { detail::run(context, raw); });
  return call.out->array();
}

void run_reduction(const Operation& reduction, Form form, Call& call, detail::RawView out,
                   Backend backend) {
  const auto views = as_vectors({pointer(call.x), pointer(call.y), nullptr}, reduction.is_index());
  const detail::ReduceCall raw{reduction.op, call.x->type(), form, views[0], views[1], out};
  execute(call, backend.value_or(""), [&](Context& context) { detail::run(context, raw); });
}

nb::object reduce(std::string_view name, nb::handle x, nb::handle y, nb::handle out,
                  Backend backend) {
  const Operation& reduction = named(detail::reductions, name);
  Call call = read_inputs(reduction.inputs, x, y);
  if (reduction.finish == Finish::root) check_real(name, call.x->type());
  const Type type = reduction.result_type(call.x->type());

  if (out.is_none()) {
    std::int64_t result = 0;
    run_reduction(reduction, Form::rounded, call, {&result, 1}, backend);
    return to_number(type, &result);
  }

  Operand& target = call.out.emplace("out", out, Access::write);
  check_same_device(*call.x, target);
  if (target.type() != type) {
    throw nb::type_error((std::string(name) + " of " + name_of(call.x->type()) + " is " +
                          name_of(type) + " but out has dtype " + name_of(target.type()))
                             .c_str());
  }
  if (target.layout().size() != 1) {
    throw std::invalid_argument(std::string(name) + " writes one element but out has shape " +
                                target.layout().shape_text());
  }
  run_reduction(reduction, Form::rounded, call, as_vectors({&target}, false)[0], backend);
  return target.array();
}

// An Accumulator's state is a bytearray that holds a C++ Accumulator. It changes only under the
// GIL, so threads may share one.

Type state_type(std::string_view dtype, const nb::bytearray& state) {
  const Type type = type_named(dtype, "the accumulator");
  if (state.size() == accumulator_size(type)) return type;
  throw std::invalid_argument("the accumulator's state is damaged");
}

nb::bytearray new_state(std::string_view dtype) {
  const std::vector<char> zeros(accumulator_size(type_named(dtype, "the accumulator")));
  return nb::bytearray(zeros.data(), zeros.size());
}

void accumulate(std::string_view dtype, nb::bytearray state, std::string_view name, nb::handle x,
                nb::handle y, Backend backend) {
  const Type type = state_type(dtype, state);
  const Operation& reduction = named(detail::reductions, name);
  Call call = read_inputs(reduction.inputs, x, y);
  if (call.x->type() != type) {
    throw nb::type_error(("x has dtype " + name_of(call.x->type()) +
                          " but the accumulator has dtype " + name_of(type))
                             .c_str());
  }
  std::vector<std::int64_t> piece(state.size() / sizeof(std::int64_t));
  run_reduction(reduction, Form::partial, call, {piece.data(), 1}, backend);
  detail::merge_partials(Op::sum, type, state.data(), piece.data());
}

void merge(std::string_view dtype, nb::bytearray state, const nb::bytearray& other) {
  state_type(dtype, other);
  detail::merge_partials(Op::sum, state_type(dtype, state), state.data(), other.data());
}

nb::object finish(std::string_view dtype, const nb::bytearray& state, bool root) {
  const Type type = state_type(dtype, state);
  if (root) check_real("root", type);
  std::int64_t result = 0;
  detail::write_partial(root ? Op::norm : Op::sum, type, state.data(), Form::rounded, &result);
  return to_number(facts(type).sum, &result);
}

nb::list list_devices() {
  std::vector<Device> found;
  {
    const nb::gil_scoped_release released;
    found = devices();
  }
  nb::list rows;
  for (const Device& device : found) {
    rows.append(nb::make_tuple(device.id, device.backend, device.name, device.exact, device.usable,
                               device.reason));
  }
  return rows;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::out_of_memory) {
      PyErr_SetString(PyExc_MemoryError, error.what());
    } else if (error.code() == ErrorCode::invalid_argument ||
               error.code() == ErrorCode::backend_not_built) {
      PyErr_SetString(PyExc_ValueError, error.what());
    } else {
      PyErr_SetString(PyExc_RuntimeError, error.what());
    }
  }
}

void define(nb::module_& module) {
  import_libraries();
  nb::register_exception_translator(translate);
  const auto any = [](const char* name) { return nb::arg(name).none(); };

  module.attr("version") = version();
  module.def("devices", list_devices);
  module.def("map", map, nb::arg("name"), any("alpha"), any("x"), any("beta"), any("y"), any("out"),
             any("backend"));
  module.def("reduce", reduce, nb::arg("name"), any("x"), any("y"), any("out"), any("backend"));
  module.def("new_state", new_state);
  module.def("accumulate", accumulate, nb::arg("dtype"), nb::arg("state"), nb::arg("name"),
             any("x"), any("y"), any("backend"));
  module.def("merge", merge);
  module.def("finish", finish);
}

}  // namespace
}  // namespace truevec::python

NB_MODULE(_core, module) { truevec::python::define(module); }
