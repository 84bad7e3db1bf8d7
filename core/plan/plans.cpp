#include "core/plan/plans.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::detail {
namespace {

/// The axes of `shape`, with the strides of the inputs and none yet for the output.
std::vector<Axis> input_axes(const Backend& backend, const auto& call,
                             std::span<const std::int64_t> shape, const NdArgument& out,
                             bool in_place) {
  std::vector<Axis> axes;
  for (const std::int64_t extent : shape) axes.push_back({extent, {}});
  for (int i = 0; i < facts(call.op).inputs; ++i) {
    const NdArgument input(backend, i == 0 ? "x" : "y", i == 0 ? call.x : call.y,
                           size_of(call.type));
    const std::vector<std::int64_t> strides = input.strides_as(shape);
    out.check_apart(input, in_place);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      (i == 0 ? axes[axis].stride.x : axes[axis].stride.y) = strides[axis];
    }
  }
  return axes;
}

template <class Pointer>
void advance(Pointer& pointer, std::int64_t elements, Type type) {
  pointer = const_cast<char*>(static_cast<const char*>(pointer)) +
            elements * static_cast<std::int64_t>(size_of(type));
}

/// Turns round each axis along which every array runs backwards, so that more are contiguous.
void run_forwards(std::vector<Axis>& axes, auto& job) {
  for (Axis& axis : axes) {
    if (axis.extent < 2 || std::max({axis.stride.x, axis.stride.y, axis.stride.out}) > 0) continue;
    const Offsets last = axis.stride * (axis.extent - 1);
    advance(job.x, last.x, job.type);
    advance(job.y, last.y, job.type);
    advance(job.out, last.out, job.type);
    axis.stride = axis.stride * -1;
  }
}

/// Which axes of `shape` a call reduces.
std::vector<bool> reduced_axes(const RawGrouping& grouping, const Shape& shape) {
  std::vector<bool> reduced(shape.size(), grouping.by == By::everything);
  if (grouping.by == By::axes) {
    for (const std::int64_t axis : grouping.axes) {
      auto flag = reduced[axis_number(axis, shape)];
      if (flag) {
        refuse("the axes " + shape_text(grouping.axes) + " name one axis of the shape " +
               shape_text(shape) + " twice");
      }
      flag = true;
    }
  } else if (grouping.by != By::everything) {
    if (shape.empty()) refuse("x has shape (), and so no rows to group");
    reduced[0] = true;
  }
  return reduced;
}

/// Checks the shape of a result along axes, and returns its strides along the axes that are kept.
std::vector<std::int64_t> kept_strides(const RawArray& out, const Shape& shape,
                                       const std::vector<bool>& reduced) {
  Shape kept;
  Shape with_ones;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis]) kept.push_back(shape[axis]);
    with_ones.push_back(reduced[axis] ? 1 : shape[axis]);
  }
  if (kept.empty() && count_of(out.extents) == 1) return {};
  if (std::ranges::equal(out.extents, kept)) return {out.strides.begin(), out.strides.end()};
  if (!std::ranges::equal(out.extents, with_ones)) {
    refuse("out has shape " + shape_text(out.extents) + ", but this reduction of the shape " +
           shape_text(shape) + " gives " + shape_text(kept) + " or " + shape_text(with_ones));
  }
  std::vector<std::int64_t> strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis]) strides.push_back(out.strides[axis]);
  }
  return strides;
}

Indices checked_indices(const Backend& backend, const char* name, const RawGrouping& rows,
                        const NdArgument& out) {
  if (is_real(rows.index_type)) refuse(std::string(name) + " are int32 or int64");
  const OneAxis vector(rows.indices);
  out.check_apart(NdArgument(backend, name, vector.array(), size_of(rows.index_type)), false);
  return {rows.indices.data, rows.indices.stride, rows.index_type == Type::i64};
}

/// As `kept_strides` for segments or keys, which it enters in the job.
std::vector<std::int64_t> plan_rows(const Backend& backend, const GroupCall& call,
                                    const Shape& shape, const NdArgument& out, ReduceJob& job) {
  const bool keys = call.grouping.by == By::keys;
  const auto count = static_cast<std::int64_t>(call.grouping.indices.size);
  job.indices = checked_indices(backend, keys ? "keys" : "offsets", call.grouping, out);
  if (keys && count != shape[0]) {
    refuse("there are " + std::to_string(count) + " keys, but x has shape " + shape_text(shape) +
           " and needs one for each row");
  }
  if (!keys && count == 0) refuse("offsets is empty; it needs one more element than the segments");

  Shape expected = shape;
  expected[0] = !keys ? count - 1 : call.out.extents.empty() ? 1 : call.out.extents[0];
  if (!std::ranges::equal(call.out.extents, expected)) {
    refuse("out has shape " + shape_text(call.out.extents) + ", but " +
           std::to_string(expected[0]) + " groups of rows of the shape " + shape_text(shape) +
           " give " + shape_text(expected));
  }
  job.groups = expected[0];
  job.group_stride = job.groups > 1 ? call.out.strides[0] : 0;
  return {call.out.strides.begin() + 1, call.out.strides.end()};
}

/// Plans as if every term met row 0 of y.
ReduceJob plan_lookup(const Backend& backend, GroupCall call) {
  const RawArray y = call.y;
  const RawGrouping lookup = call.lookup.value_or(RawGrouping{});
  const Indices columns = checked_indices(backend, "columns", lookup,
                                          NdArgument(backend, "out", call.out, out_size(call)));
  Shape extents(y.extents.begin(), y.extents.end());
  Shape strides(y.strides.begin(), y.strides.end());
  extents[0] = static_cast<std::int64_t>(lookup.indices.size);
  strides[0] = 0;
  call.y = {y.data, extents, strides, y.memory};
  call.lookup.reset();
  ReduceJob job = plan(backend, call);
  job.lookup = {columns, y.extents[0], y.extents[0] > 1 ? y.strides[0] : 0};
  return job;
}

/// The array as one axis in C order, if it is one.
std::optional<std::int64_t> flat_stride(const RawArray& array) {
  std::optional<std::int64_t> stride;
  std::int64_t count = 1;
  for (std::size_t axis = array.extents.size(); axis-- > 0; count *= array.extents[axis]) {
    if (array.extents[axis] == 1) continue;
    if (!stride) stride = array.strides[axis];
    if (array.strides[axis] != *stride * count) return std::nullopt;
  }
  return stride.value_or(1);
}

}  // namespace

void check_types(const Operation& operation, std::string_view called, Type type, Type out_type,
                 bool may_wrap) {
  check_domain(operation, called, type);
  if (operation.can_give(type, out_type) || (may_wrap && out_type == type)) return;
  refuse(std::string(called) + " of " + std::string(name(type)) + " cannot give " +
         std::string(name(out_type)));
}

void check_correction(const Operation& operation, double correction) {
  if (correction == 0) return;
  if (operation.fold != Fold::moments) refuse(std::string(operation.name) + " takes no correction");
  if (!(std::fabs(correction) >= 0x1p-11 && std::fabs(correction) <= 0x1p53)) {
    refuse("the correction must be 0, or from 2^-11 to 2^53 in magnitude");
  }
}

std::size_t out_size(const GroupCall& call) {
  return call.spill != nullptr ? sizeof(std::int64_t) * RawPartial::words(call.op, call.type)
                               : size_of(call.out_type);
}

Shape result_shape(Shape shape, const RawGrouping& grouping, std::int64_t keys) {
  const std::vector<bool> reduced = reduced_axes(grouping, shape);
  if (grouping.by == By::keys || grouping.by == By::segments) {
    const auto offsets = static_cast<std::int64_t>(grouping.indices.size);
    shape[0] = grouping.by == By::keys ? keys : std::max<std::int64_t>(offsets - 1, 0);
    return shape;
  }
  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis]) kept.push_back(shape[axis]);
  }
  return kept;
}

MapJob plan(const Backend& backend, const NdMapCall& call) {
  check_domain(facts(call.op), name(call.op), call.type);
  const NdArgument out(backend, "out", call.out, size_of(call.type));
  out.check_distinct();
  std::vector<Axis> axes = input_axes(backend, call, call.out.extents, out, true);
  const std::vector<std::int64_t> strides = out.strides_as(call.out.extents);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) axes[axis].stride.out = strides[axis];

  MapJob job{call.op,       call.type,  call.x.data, call.y.data,
             call.out.data, call.alpha, call.beta,   {}};
  if (count_of(call.out.extents) > 0) run_forwards(axes, job);
  job.walk = make_walk(std::move(axes), Pace::output);
  return job;
}

ReduceJob plan(const Backend& backend, const GroupCall& call) {
  if (call.lookup) return plan_lookup(backend, call);
  const Operation& operation = facts(call.op);
  check_types(operation, call.onto ? "index_add" : operation.name, call.type, call.out_type,
              call.onto);
  check_correction(operation, call.options.correction);
  const NdArgument out(backend, "out", call.out, out_size(call));
  out.check_distinct();
  const Shape shape = common_shape(call.x, operation.inputs > 1 ? call.y : call.x);
  const std::vector<bool> reduced = reduced_axes(call.grouping, shape);
  const std::vector<Axis> axes = input_axes(backend, call, shape, out, false);

  ReduceJob job{};
  job.op = call.op;
  job.type = call.type;
  job.x = call.x.data;
  job.y = operation.inputs > 1 ? call.y.data : nullptr;
  job.out = call.out.data;
  job.epilogue = {call.op, call.out_type, call.options, call.onto || call.bias,
                  call.spill != nullptr ? Form::partial : Form::rounded};
  if (call.spill != nullptr) job.epilogue.spill = *call.spill;
  job.probe = call.probe;
  job.by = call.grouping.by == By::everything ? By::axes : call.grouping.by;
  job.groups = 1;
  const std::vector<std::int64_t> out_strides = job.by == By::axes
                                                    ? kept_strides(call.out, shape, reduced)
                                                    : plan_rows(backend, call, shape, out, job);

  std::vector<Axis> outer;
  std::vector<Axis> inner;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    (reduced[axis] ? inner : outer).push_back(axes[axis]);
    if (!reduced[axis]) outer.back().stride.out = out_strides[outer.size() - 1];
  }
  if (operation.is_index()) {
    std::int64_t weight = 1;
    for (auto axis = inner.rbegin(); axis != inner.rend(); weight *= axis++->extent) {
      axis->stride.out = weight;
    }
  } else if (job.by == By::axes) {
    run_forwards(inner, job);
  }
  job.outer = make_walk(std::move(outer), Pace::inputs);
  job.inner = make_walk(std::move(inner), Pace::inputs);
  if (operation.is_extreme() && job.by == By::axes && job.inner.size == 0 &&
      call.spill == nullptr) {
    refuse("x, with shape " + shape_text(shape) +
           ", is empty along a reduced axis, so it has no least or greatest element there");
  }
  return job;
}

std::optional<ScanJob> plan(const Backend& backend, const ScanCall& call) {
  check_types(facts(Op::sum), "cumsum", call.type, call.out_type, true);
  const NdArgument x(backend, "x", call.x, size_of(call.type));
  const NdArgument out(backend, "out", call.out, size_of(call.out_type));
  const std::int64_t count = count_of(call.x.extents);
  const bool flat = !call.axis && std::ranges::equal(call.out.extents, std::span(&count, 1));
  if (!flat && !std::ranges::equal(call.out.extents, call.x.extents)) {
    refuse("out has shape " + shape_text(call.out.extents) + " but x has shape " +
           shape_text(call.x.extents));
  }
  out.check_distinct();

  ScanJob job{
      call.type, call.x.data, call.out.data, {Op::sum, call.out_type, {}, false, Form::rounded},
      {},        {}};
  std::vector<Axis> axes;
  if (call.axis) {
    out.check_apart(x, true);
    for (std::size_t axis = 0; axis < call.x.extents.size(); ++axis) {
      axes.push_back({call.x.extents[axis], {call.x.strides[axis], 0, call.out.strides[axis]}});
    }
    const auto line =
        axes.begin() + static_cast<std::ptrdiff_t>(axis_number(*call.axis, call.x.extents));
    job.line = *line;
    axes.erase(line);
  } else if (count > 0) {
    const std::optional<std::int64_t> x_stride = flat_stride(call.x);
    const std::optional<std::int64_t> out_stride = flat_stride(call.out);
    const bool same = call.x.data == call.out.data &&
                      size_of(call.type) == size_of(call.out_type) && x_stride &&
                      x_stride == out_stride;
    if (!same) out.check_apart(x, true);
    if (!x_stride || !out_stride) return std::nullopt;
    job.line = {count, {*x_stride, 0, *out_stride}};
  }
  job.outer = make_walk(std::move(axes), Pace::inputs);
  return job;
}

}  // namespace truevec::detail
