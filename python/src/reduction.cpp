// Any reduction or statistic, over any grouping.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <stdexcept>

#include "python/src/copies.hpp"
#include "python/src/grouping.hpp"
#include "python/src/imports.hpp"
#include "python/src/module.hpp"
#include "python/src/ranks.hpp"

namespace truevec::python {
namespace {

double to_real(nb::handle number) {
  const double value = PyFloat_AsDouble(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

void check_out_shape(std::string_view name, const Call& call, const Grouping& grouping,
                     Extents shape) {
  if (grouping.is_whole() ? detail::count_of(shape) == 1
                          : std::ranges::equal(shape, grouping.shape())) {
    return;
  }
  const std::string written = grouping.is_whole()
                                  ? " writes one element"
                                  : " of the shape " + detail::shape_text(call.shape) + " gives " +
                                        detail::shape_text(grouping.shape());
  throw std::invalid_argument(std::string(name) + written + " but out has shape " +
                              detail::shape_text(shape));
}

nb::object reduce(std::string_view name, nb::handle x, nb::handle y, nb::handle axis,
                  nb::handle keepdims, nb::handle offsets, nb::handle by, nb::handle groups,
                  nb::handle dtype, nb::handle correction, nb::handle skip_nan, nb::handle out,
                  nb::handle check, BackendName backend, nb::handle window, nb::handle ranks) {
  const detail::Operation& reduction = named(detail::groupable, name);
  Call call = read_inputs(reduction, x, y, !reduction.takes(Type::i64));
  const Operand& input = call.x.value();
  check_takes(reduction, input.type(), name);
  if (!out.is_none()) check_same_device(input, call.out.emplace("out", out, Access::write));
  const Type out_type = result_type(reduction, name, call, dtype);
  const ReduceOptions options{to_real(correction), is_true(skip_nan)};
  const Grouping grouping({axis, is_true(keepdims), offsets, by, groups, window}, call, backend);
  if (!grouping.is_whole()) check_unlabelled(call);

  // As in NumPy. A Python float would pass for a float64 with whoever maps this over groups.
  const bool scalar = !axis.is_none() && !call.out && grouping.shape().empty() &&
                      x.type().is(imports.ndarray) && size_of(out_type) < 8 && is_real(out_type);
  if (call.out) {
    check_out_shape(name, call, grouping, call.out->shape());
  } else if (scalar || !grouping.shape().empty()) {
    make_out(call, grouping.shape(), out_type);
  }

  call.with_ranks = !ranks.is_none();
  call.may_stop = !call.with_ranks;
  const bool true_integer = !call.out && reduction.is_sum() && !is_real(out_type);
  call.may_overflow = call.out && detail::may_overflow(reduction.op, input.type(), out_type,
                                                       detail::count_of(call.shape));
  const std::optional<detail::Ranks> all =
      ranks.is_none() ? std::nullopt : std::optional(ranks_of(ranks));
  std::int64_t number[detail::wide_layout(Type::i64).words()];
  const auto attempt = [&] {
    const detail::ReduceCall grouped{
        reduction.op,   input.type(),
        out_type,       input.raw(),
        raw(call.y),    call.out ? call.out->raw() : detail::RawArray{number},
        grouping.raw(), options,
        false,          true_integer ? detail::Form::wide : detail::Form::rounded};
    execute(
        call, backend,
        [&](Context& context) { all ? run(*all, context, grouped) : run(context, grouped); },
        is_true(check));
  };
  grouping.is_whole() && !all ? in_place_or_copied(call, attempt) : attempt();
  if (scalar) return call.out->array()[nb::tuple()];
  return call.out       ? call.out->array()
         : true_integer ? to_true_integer(number)
                        : to_number(out_type, number);
}

}  // namespace

void define_reduction(nb::module_& module) {
  module.def("reduce", reduce, nb::arg("name"), any("x"), any("y"), any("axis"), any("keepdims"),
             any("offsets"), any("by"), any("groups"), any("dtype"), any("correction"),
             any("skip_nan"), any("out"), any("check"), any("backend"), any("window") = nb::none(),
             any("ranks") = nb::none());
}

}  // namespace truevec::python
