#include "python/src/grouping.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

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

}  // namespace

std::vector<std::int64_t> to_axes(nb::handle axis) {
  if (axis.is_none()) return {};
  if (PyLong_CheckExact(axis.ptr())) return {to_integer(axis)};
  std::vector<std::int64_t> axes;
  for (const nb::handle number : invoke(imports.to_axes, axis)) axes.push_back(to_integer(number));
  return axes;
}

detail::RawGrouping read_indices(Call& call, By by, const char* name, nb::handle indices) {
  const Operand& x = call.x.value();
  const Operand& array = call.indices.emplace(name, indices, Access::read);
  const auto shape_of = [](const char* subject, Extents shape) {
    return subject + (" has shape " + detail::shape_text(shape));
  };
  if (call.shape.empty()) {
    throw std::invalid_argument(shape_of(x.name(), {}) + ", and so no rows to group");
  }
  const detail::RawView vector = vector_of(array);
  // NumPy reads an empty list as float64.
  const bool none = vector.size == 0;
  if (is_real(array.type()) && !none) {
    throw nb::type_error((name + (" must hold integers, not " + array.type_text())).c_str());
  }
  if (by == By::keys && array.shape()[0] != call.shape[0]) {
    throw std::invalid_argument(shape_of(name, array.shape()) + " but " +
                                shape_of(x.name(), call.shape) + "; each row needs one key");
  }
  if (by == By::segments && none) {
    throw std::invalid_argument("offsets is empty; it needs one more element than the segments");
  }
  if (array.gpu()) {
    check_same_device(x, array);
  } else if (x.is_captured()) {
    throw std::invalid_argument(name +
                                std::string(" is in host memory, which a graph cannot capture"));
  }
  return {by, {}, vector, none ? Type::i64 : array.type()};
}

Grouping::Grouping(const GroupingArguments& given, Call& call, BackendName backend)
    : axes_(to_axes(given.axis)) {
  if (given.by.is_none() && !given.groups.is_none()) {
    throw std::invalid_argument("groups= goes with by=");
  }
  if (given.by.is_none() && given.offsets.is_none()) {
    along_axes(given, call.shape);
  } else {
    by_rows(given, call, backend);
  }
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
  const bool keys = !given.by.is_none();
  if (keys && !given.offsets.is_none()) {
    throw std::invalid_argument("by= and offsets= are two groupings; pass one");
  }
  const char* name = keys ? "by" : "offsets";
  const bool first_axis =
      given.axis.is_none() || (axes_.size() == 1 && detail::axis_number(axes_[0], call.shape) == 0);
  if (!first_axis || given.keepdims) {
    throw std::invalid_argument(name + std::string("= groups along axis 0, which stays; it takes "
                                                   "no other axis= and no keepdims="));
  }
  raw_ = read_indices(call, keys ? By::keys : By::segments, name, keys ? given.by : given.offsets);
  shape_ = call.shape;
  if (!keys) {
    shape_[0] = raw_.indices.size - 1;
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
