// Partial results of any reduction. One never changes, so threads may share it.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "core/partial/take.hpp"
#include "python/src/grouping.hpp"
#include "python/src/imports.hpp"
#include "python/src/module.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::python {
namespace {

using detail::RawPartial;

RawPartial collect(std::string_view name, nb::handle x, nb::handle y, nb::handle axis,
                   nb::handle keepdims, nb::handle offsets, nb::handle by, nb::handle groups,
                   nb::handle skip_nan, std::int64_t first, BackendName backend,
                   nb::handle window) {
  const detail::Operation& reduction = named(detail::groupable, name);
  Call call = read_inputs(reduction, x, y, !reduction.takes(Type::i64));
  const Operand& input = call.x.value();
  check_takes(reduction, input.type(), name);
  const Grouping grouping({axis, is_true(keepdims), offsets, by, groups, window}, call, backend);
  const Extents shape = grouping.shape();
  if (!grouping.is_whole()) check_unlabelled(call);

  const detail::ReduceCall raw_call{.op = reduction.op,
                                    .type = input.type(),
                                    .x = input.raw(),
                                    .y = raw(call.y),
                                    .grouping = grouping.raw(),
                                    .options = {.skip_nan = is_true(skip_nan)}};
  call.may_stop = true;
  std::optional<RawPartial> made;
  execute(call, backend, [&](Context& context) {
    made.emplace(context, raw_call, shape.empty() ? 0 : shape[0]).reshape(shape);
    made->shift(first);
  });
  return std::move(made).value();
}

/// A new NumPy array, which `write` fills without the GIL; or a number if there are no axes.
nb::object written(const RawPartial& partial, Type type, const auto& write) {
  std::int64_t number = 0;
  std::optional<Operand> out;
  if (!partial.extents().empty()) {
    const std::vector<std::int64_t> shape(partial.extents().begin(), partial.extents().end());
    out.emplace("out", invoke(imports.new_array, shape, to_name(type)), Access::initialise);
  }
  {
    void* data = out ? out->raw().data : &number;
    const WithoutGil released;
    write(data);
  }
  return out ? out->array() : to_number(type, &number);
}

/// For a single sum of integers.
nb::object true_integer(const RawPartial& partial, std::string_view name) {
  if (partial.size() != 1 || is_real(partial.type()))
    throw std::invalid_argument("these are not one sum of integers");
  detail::AnyAccumulation state{};
  partial.write(named(detail::reductions, name).op, 0, Type::i64, state.data(), detail::Form::wide);
  return to_true_integer(state.data());
}

nb::object finish(const RawPartial& partial, std::string_view name, nb::handle dtype,
                  double correction) {
  const detail::Operation& reduction = named(detail::groupable, name);
  const Type type = result_type(reduction, name, partial.type(), dtype);
  if (partial.extents().empty() && reduction.is_sum() && !is_real(type))
    return true_integer(partial, name);
  return written(partial, type,
                 [&](void* out) { partial.write(reduction.op, correction, type, out); });
}

nb::object counts(const RawPartial& partial) {
  return written(partial, Type::i64,
                 [&](void* out) { partial.write_counts(static_cast<std::int64_t*>(out)); });
}

RawPartial add(const RawPartial& a, const RawPartial& b) {
  const WithoutGil released;
  return a + b;
}

RawPartial take(const RawPartial& partial,
                const nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>& rows) {
  const WithoutGil released;
  return detail::take_rows(partial, {rows.data(), rows.size()});
}

nb::bytes to_bytes(const RawPartial& partial) {
  return as_bytes([&] {
    const WithoutGil released;
    return partial.to_bytes();
  }());
}

RawPartial from_bytes(const nb::bytes& bytes, bool any_op) {
  const std::span<const std::byte> data = bytes_of(bytes);
  const WithoutGil released;
  return RawPartial::from_bytes(data, any_op);
}

}  // namespace

void define_partial(nb::module_& module) {
  nb::class_<RawPartial>(module, "RawPartial")
      .def_prop_ro("name", [](const RawPartial& partial) { return name(partial.op()); })
      .def_prop_ro("dtype", [](const RawPartial& partial) { return to_name(partial.type()); })
      .def_prop_ro("shape",
                   [](const RawPartial& partial) {
                     return std::vector(partial.extents().begin(), partial.extents().end());
                   })
      .def("__sizeof__", &RawPartial::bytes)
      .def("__add__", add)
      .def("take", take)
      .def("finish", finish, nb::arg("name"), any("dtype"), nb::arg("correction"))
      .def("true_integer", true_integer)
      .def("counts", counts)
      .def("to_bytes", to_bytes)
      .def("__getstate__", to_bytes)
      .def("__setstate__", [](RawPartial& partial, const nb::bytes& bytes) {
        new (&partial) RawPartial(from_bytes(bytes, true));
      });
  module.def("read_partial", [](const nb::bytes& bytes) { return from_bytes(bytes, false); });
  module.def("partial", collect, nb::arg("name"), any("x"), any("y"), any("axis"), any("keepdims"),
             any("offsets"), any("by"), any("groups"), any("skip_nan"), nb::arg("first"),
             any("backend"), any("window"));
}

}  // namespace truevec::python
