// An Accumulator's state is a bytearray that holds a wide sum. It changes only under
// the GIL, so threads may share one.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <stdexcept>

#include "python/src/copies.hpp"
#include "python/src/module.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec::python {
namespace {

using detail::Op;

std::size_t state_size(Type type) {
  return sizeof(std::int64_t) * detail::wide_layout(type).words();
}

Type state_type(std::string_view dtype, const nb::bytearray& state) {
  const Type type = type_named(dtype, "the accumulator");
  if (state.size() == state_size(type)) return type;
  throw std::invalid_argument("the accumulator's state is damaged");
}

std::int64_t* words_of(const nb::bytearray& state) {
  return static_cast<std::int64_t*>(const_cast<void*>(state.data()));
}

nb::bytearray new_state(std::string_view dtype) {
  const detail::AnyAccumulation zeros{};
  return nb::bytearray(zeros.data(), state_size(type_named(dtype, "the accumulator")));
}

void accumulate(std::string_view dtype, const nb::bytearray& state, std::string_view name,
                nb::handle x, nb::handle y, BackendName backend) {
  const Type type = state_type(dtype, state);
  const detail::Operation& reduction = named(detail::reductions, name);
  Call call = read_inputs(reduction, x, y, type == Type::f64);
  if (call.x->type() != type) {
    throw nb::type_error(
        ("x has dtype " + call.x->type_text() + " but the accumulator has dtype " + name_of(type))
            .c_str());
  }
  if (call.y) check_same_shape(*call.x, *call.y);
  detail::AnyAccumulation piece{};
  call.may_stop = true;
  in_place_or_copied(call, [&] {
    const detail::ReduceCall sum{.op = reduction.op,
                                 .type = type,
                                 .out_type = facts(type).sum,
                                 .x = raw(call.x),
                                 .y = raw(call.y),
                                 .out = {piece.data()},
                                 .form = detail::Form::wide};
    execute(call, backend, [&](Context& context) { run(context, sum); });
  });
  // Python would otherwise raise for a waiting Ctrl-C on our return, with the sum changed.
  check_signals();
  detail::merge_accumulations(type, words_of(state), piece.data());
}

void merge(std::string_view dtype, const nb::bytearray& state, const nb::bytearray& other) {
  state_type(dtype, other);
  detail::merge_accumulations(state_type(dtype, state), words_of(state), words_of(other));
}

void negate(std::string_view dtype, nb::bytearray state) {
  detail::visit_type(state_type(dtype, state), [&]<class T>(T) {
    static_cast<detail::Accumulation<T>*>(state.data())->negate();
  });
}

nb::object finish(std::string_view dtype, const nb::bytearray& state, bool root,
                  nb::handle result_dtype) {
  const Type type = state_type(dtype, state);
  const detail::Operation& reduction = facts(root ? Op::norm : Op::sum);
  check_takes(reduction, type, "root");
  const Type out_type = result_type(reduction, root ? "root" : "value", type, result_dtype);
  if (!is_real(out_type)) return to_true_integer(words_of(state));
  std::int64_t result = 0;
  detail::round_accumulation(type, words_of(state), root, out_type, &result);
  return to_number(out_type, &result);
}

nb::bytes write_state(std::string_view dtype, const nb::bytearray& state) {
  return as_bytes(detail::accumulation_to_bytes(state_type(dtype, state), words_of(state)));
}

nb::tuple read_state(const nb::bytes& bytes) {
  const auto [type, words] = detail::accumulation_from_bytes(bytes_of(bytes));
  return nb::make_tuple(to_name(type), nb::bytearray(words.data(), state_size(type)));
}

}  // namespace

void define_accumulator(nb::module_& module) {
  module.def("new_state", new_state);
  module.def("accumulate", accumulate, nb::arg("dtype"), nb::arg("state"), nb::arg("name"),
             any("x"), any("y"), any("backend"));
  module.def("merge", merge);
  module.def("negate", negate);
  module.def("finish", finish, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("write_state", write_state);
  module.def("read_state", read_state);
}

}  // namespace truevec::python
