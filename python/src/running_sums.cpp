// Sums that continue from others.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <stdexcept>

#include "python/src/grouping.hpp"
#include "python/src/module.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::python {
namespace {

constexpr const detail::Operation& sum = detail::facts(detail::Op::sum);

nb::object cumsum(nb::handle x, nb::handle along, nb::handle offsets, nb::handle by,
                  nb::handle dtype, nb::handle skip_nan, nb::handle out, nb::handle check,
                  BackendName backend, std::optional<detail::RawPartial> start) {
  const std::vector<std::int64_t> axes = to_axes(along);
  if (!along.is_none() && axes.size() != 1) {
    throw std::invalid_argument("cumsum takes one axis, not " + detail::shape_text(axes));
  }
  const GroupingArguments given{along, false, offsets, by, nb::none(), nb::none()};
  std::optional<std::int64_t> axis;
  if (!axes.empty() || given.groups_rows()) axis = axes.empty() ? 0 : axes[0];
  Call call = read_inputs(sum, x, nb::none());
  const Operand& input = call.x.value();
  check_unlabelled(call);
  if (!out.is_none()) check_same_device(input, call.out.emplace("out", out, Access::write));
  const detail::RawGrouping rows =
      given.groups_rows() ? read_rows(call, given, axes) : detail::RawGrouping{};
  const Type type = result_type(sum, "cumsum", call, dtype, true);
  const std::int64_t count = detail::count_of(call.shape);
  if (!call.out) make_out(call, axis ? Extents(call.shape) : Extents(&count, 1), type);

  const detail::ScanCall scan{
      input.type(),     type, input.raw(), raw(call.out), axis, start ? &*start : nullptr, rows,
      is_true(skip_nan)};
  call.may_overflow = detail::may_overflow(sum.op, input.type(), type, count);
  execute(
      call, backend, [&](Context& context) { detail::run(context, scan); }, is_true(check));
  return call.out.value().array();
}

void index_add(nb::handle totals, nb::handle keys, nb::handle values, nb::handle check,
               BackendName backend) {
  Call call;
  const Operand& out = call.out.emplace("totals", totals, Access::write);
  Operand& x = call.x.emplace("values", values, Access::read);
  check_same_device(x, out);
  if (is_real(out.type())) x.prefer_reals();
  check_unlabelled(call);
  call.shape.assign(x.shape().begin(), x.shape().end());
  const detail::RawGrouping grouping = read_indices(call, detail::By::keys, "keys", keys);
  if (out.shape().empty() || !std::ranges::equal(out.shape().subspan(1), x.shape().subspan(1))) {
    throw std::invalid_argument("totals has shape " + detail::shape_text(out.shape()) +
                                " but values has shape " + detail::shape_text(x.shape()) +
                                "; their rows must have one shape");
  }

  const detail::ReduceCall grouped{
      .op = sum.op,
      .type = x.type(),
      .out_type = result_type(sum, "index_add", call, nb::none(), true),
      .x = x.raw(),
      .y = {},
      .out = out.raw(),
      .grouping = grouping,
      .onto = true};
  call.may_overflow = !is_real(out.type());
  execute(
      call, backend, [&](Context& context) { detail::run(context, grouped); }, is_true(check));
}

}  // namespace

void define_running_sums(nb::module_& module) {
  module.def("cumsum", cumsum, any("x"), any("axis"), any("offsets"), any("by"), any("dtype"),
             any("skip_nan"), any("out"), any("check"), any("backend"), any("start") = nb::none());
  module.def("index_add", index_add, any("totals"), any("keys"), any("values"), any("check"),
             any("backend"));
}

}  // namespace truevec::python
