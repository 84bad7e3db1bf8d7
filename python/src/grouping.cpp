#include "python/src/grouping.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/plan/plans.hpp"
#include "python/src/imports.hpp"

namespace truevec::python {
namespace {

using detail::By;

std::int64_t to_integer(nb::handle number) {
  const std::int64_t value = PyLong_AsLongLong(
      PyLong_CheckExact(number.ptr()) ? number.ptr() : invoke(imports.to_integer, number).ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

/// The greatest key + 1.
std::int64_t groups_named(const Call& call, const detail::RawGrouping& keys, BackendName backend) {
  if (keys.indices.size == 0) return 0;
  if (call.x.value().is_captured()) {
    throw std::invalid_argument(
        "finding the greatest key would wait, which a graph cannot capture; pass groups= or out=");
  }
  std::int64_t greatest = 0;
  const detail::ReduceCall raw{
      detail::Op::max, keys.index_type, keys.index_type, keys.indices.array(), {}, {&greatest}};
  execute(call, backend, [&](Context& context) { detail::run(context, raw); });
  greatest = to_integer(to_number(keys.index_type, &greatest));
  return std::clamp<std::int64_t>(greatest, -1, INT64_MAX - 1) + 1;
}

std::string shape_of(const char* subject, Extents shape) {
  return subject + (" has shape " + detail::shape_text(shape));
}

void check_has_rows(const Call& call) {
  if (call.shape.empty())
    throw std::invalid_argument(shape_of(call.x.value().name(), {}) + ", and so no rows to group");
}

/// A vector of integers that the call's backend can reach, as a grouping of this kind.
detail::RawGrouping integers_of(const Call& call, By by, const Operand& array) {
  const Operand& x = call.x.value();
  const std::string name = array.name();
  const detail::RawView vector = vector_of(array);
  // NumPy reads an empty list as float64.
  const bool none = vector.size == 0;
  if (is_real(array.type()) && !none)
    throw nb::type_error((name + " must hold integers, not " + array.type_text()).c_str());
  if (array.gpu()) {
    check_same_device(x, array);
  } else if (x.is_captured()) {
    throw std::invalid_argument(name + " is in host memory, which a graph cannot capture");
  }
  return {by, {}, vector, none ? Type::i64 : array.type()};
}

detail::RawGrouping read_windows(Call& call, nb::handle window) {
  check_has_rows(call);
  const bool pair = nb::isinstance<nb::tuple>(window) || nb::isinstance<nb::list>(window);
  if (pair ? nb::len(window) != 2
           : PyBool_Check(window.ptr()) || PyIndex_Check(window.ptr()) == 0) {
    throw nb::type_error("window must be a number of rows, or a pair of arrays (begins, ends)");
  }
  if (!pair) return {.by = By::windows, .window_length = to_integer(window)};
  const Operand& begins = call.indices.emplace("begins", nb::object(window[0]), Access::read);
  const Operand& ends = call.ends.emplace("ends", nb::object(window[1]), Access::read);
  detail::RawGrouping windows = integers_of(call, By::windows, begins);
  const detail::RawGrouping other = integers_of(call, By::windows, ends);
  check_same_shape(begins, ends);
  check_same_device(begins, ends);
  windows.ends = other.indices;
  windows.end_type = other.index_type;
  return windows;
}

}  // namespace

std::vector<std::int64_t> to_axes(nb::handle axis) {
  if (axis.is_none()) return {};
  if (PyLong_CheckExact(axis.ptr())) return {to_integer(axis)};
  std::vector<std::int64_t> axes;
  for (const nb::handle number : invoke(imports.to_axes, axis)) axes.push_back(to_integer(number));
  return axes;
}

detail::RawGrouping read_indices(Call& call, By by, const char* name, nb::handle indices) {
  const Operand& array = call.indices.emplace(name, indices, Access::read);
  check_has_rows(call);
  const detail::RawGrouping rows = integers_of(call, by, array);
  if (by == By::keys && array.shape()[0] != call.shape[0]) {
    throw std::invalid_argument(shape_of(name, array.shape()) + " but " +
                                shape_of(call.x.value().name(), call.shape) +
                                "; each row needs one key");
  }
  if (by == By::segments && rows.indices.size == 0) {
    throw std::invalid_argument("offsets is empty; it needs one more element than the segments");
  }
  return rows;
}

detail::RawGrouping read_rows(Call& call, const GroupingArguments& given, Extents axes) {
  const bool keys = !given.by.is_none();
  const bool segments = !given.offsets.is_none();
  const bool windows = !given.window.is_none();
  const std::string name = keys ? "by" : segments ? "offsets" : "window";
  if ((keys && segments) || ((keys || segments) && windows)) {
    throw std::invalid_argument(name + "= and " + (keys && segments ? "offsets" : "window") +
                                "= are two groupings; pass one");
  }
  const bool first_axis =
      given.axis.is_none() || (axes.size() == 1 && detail::axis_number(axes[0], call.shape) == 0);
  if (!first_axis || given.keepdims) {
    throw std::invalid_argument(
        name + "= groups along axis 0, which stays; it takes no other axis= and no keepdims=");
  }
  return keys       ? read_indices(call, By::keys, "by", given.by)
         : segments ? read_indices(call, By::segments, "offsets", given.offsets)
                    : read_windows(call, given.window);
}

Grouping::Grouping(const GroupingArguments& given, Call& call, BackendName backend)
    : axes_(to_axes(given.axis)) {
  if (given.by.is_none() && !given.groups.is_none()) {
    throw std::invalid_argument("groups= goes with by=");
  }
  given.groups_rows() ? by_rows(given, call, backend) : along_axes(given, call.shape);
}

void Grouping::along_axes(const GroupingArguments& given, Extents shape) {
  if (given.axis.is_none()) {
    if (given.keepdims) shape_.assign(shape.size(), 1);
    return;
  }
  constexpr std::int64_t reduced = -1;
  shape_.assign(shape.begin(), shape.end());
  for (const std::int64_t axis : axes_) {
    if (std::exchange(shape_[detail::axis_number(axis, shape)], reduced) != reduced) continue;
    throw std::invalid_argument("axis=" + detail::shape_text(axes_) +
                                " names one axis of the shape " + detail::shape_text(shape) +
                                " twice");
  }
  if (given.keepdims) {
    std::ranges::replace(shape_, reduced, 1);
  } else {
    std::erase(shape_, reduced);
  }
  if (axes_.size() < shape.size()) raw_ = {By::axes, axes_};
}

void Grouping::by_rows(const GroupingArguments& given, Call& call, BackendName backend) {
  raw_ = read_rows(call, given, axes_);
  shape_ = call.shape;
  if (raw_.by != By::keys) {
    shape_[0] = detail::count_groups(raw_, shape_[0], 0);
  } else if (!given.groups.is_none()) {
    shape_[0] = to_integer(given.groups);
    if (shape_[0] < 0) throw std::invalid_argument("groups is negative");
  } else if (call.out) {
    shape_[0] = call.out->shape().empty() ? 1 : call.out->shape()[0];
  } else {
    shape_[0] = groups_named(call, raw_, backend);
  }
}

}  // namespace truevec::python
