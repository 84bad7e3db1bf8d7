#include "core/plan/plans.hpp"

#include <algorithm>
#include <cmath>

#include "truevec/detail/raw_partial.hpp"

namespace truevec::detail {
namespace {

using Marks = SmallVector<bool>;

void check_domain(const Operation& operation, std::string_view called, Type type) {
  if (operation.takes(type)) return;
  const char* const wanted = operation.domain == Domain::reals    ? "reals"
                             : operation.domain == Domain::floats ? "f32, f16 or bf16"
                                                                  : "integers";
  refuse(std::string(called) + " takes " + wanted + ", not " + std::string(name(type)));
}

AxisList axes_with(std::span<const std::int64_t> shape) {
  AxisList axes;
  for (const std::int64_t extent : shape) axes.push_back({extent, {}});
  return axes;
}

/// Gives the axes the strides of the inputs.
void add_inputs(const Backend& backend, const auto& call, AxisList& axes, const Argument& out,
                bool in_place) {
  for (int i = 0; i < facts(call.op).inputs; ++i) {
    const Argument input(backend, i == 0 ? "x" : "y", i == 0 ? call.x : call.y, size_of(call.type));
    input.set_strides(axes, i == 0 ? &Offsets::x : &Offsets::y);
    out.check_apart(input, in_place);
  }
}

template <class Pointer>
void advance(Pointer& pointer, std::int64_t elements, Type type) {
  pointer = const_cast<char*>(static_cast<const char*>(pointer)) +
            elements * static_cast<std::int64_t>(size_of(type));
}

/// Turns round each axis along which every array runs backwards, so that more are contiguous.
void run_forwards(AxisList& axes, auto& job) {
  for (Axis& axis : axes) {
    if (axis.extent < 2 || std::max({axis.stride.x, axis.stride.y, axis.stride.out}) > 0) continue;
    const Offsets last = axis.stride * (axis.extent - 1);
    advance(job.x, last.x, job.type);
    advance(job.y, last.y, job.type);
    advance(job.out, last.out, job.type);
    axis.stride = axis.stride * -1;
  }
}

SmallShape input_shape(const ReduceCall& call) {
  return common_shape(call.x, facts(call.op).inputs > 1 ? call.y : call.x);
}

/// Which axes of `shape` a call reduces.
Marks reduced_axes(const RawGrouping& grouping, const SmallShape& shape) {
  Marks reduced(shape.size(), grouping.by == By::everything);
  if (grouping.by == By::axes) {
    for (const std::int64_t axis : grouping.axes) {
      if (!std::exchange(reduced[axis_number(axis, shape)], true)) continue;
      refuse("the axes " + shape_text(grouping.axes) + " name one axis of the shape " +
             shape_text(shape) + " twice");
    }
  } else if (grouping.by != By::everything) {
    if (shape.empty()) refuse("x has shape (), and so no rows to group");
    reduced[0] = true;
  }
  return reduced;
}

/// Checks the shape of a result along axes, and returns its strides along the axes that are kept.
SmallShape kept_strides(const RawArray& out, const SmallShape& shape, const Marks& reduced) {
  SmallShape kept;
  SmallShape with_ones;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis]) kept.push_back(shape[axis]);
    with_ones.push_back(reduced[axis] ? 1 : shape[axis]);
  }
  SmallShape strides;
  if (kept.empty() && count_of(out.extents) == 1) return strides;
  if (std::ranges::equal(out.extents, kept)) return SmallShape(out.strides);
  if (!std::ranges::equal(out.extents, with_ones)) {
    refuse("out has shape " + shape_text(out.extents) + ", but this reduction of the shape " +
           shape_text(shape) + " gives " + shape_text(kept) + " or " + shape_text(with_ones));
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis]) strides.push_back(out.strides[axis]);
  }
  return strides;
}

/// The offsets or keys for the rows of this shape.
Indices plan_members(const Backend& backend, const RawGrouping& grouping,
                     std::span<const std::int64_t> shape, const Argument& out) {
  const bool keys = grouping.by == By::keys;
  const std::int64_t count = grouping.indices.size;
  const Indices indices = plan_indices(backend, keys ? "keys" : "offsets", grouping, out);
  if (keys && count != shape[0]) {
    refuse("there are " + std::to_string(count) + " keys, but x has shape " + shape_text(shape) +
           " and needs one for each row");
  }
  if (!keys && count == 0) refuse("offsets is empty; it needs one more element than the segments");
  return indices;
}

void plan_windows(const Backend& backend, const RawGrouping& grouping, const Argument& out,
                  ReduceJob& job) {
  job.window_length = grouping.window_length.value_or(0);
  if (grouping.window_length) return;
  if (grouping.indices.size != grouping.ends.size) {
    refuse("there are " + std::to_string(grouping.indices.size) + " begins but " +
           std::to_string(grouping.ends.size) + " ends, and each window needs one of each");
  }
  job.indices = plan_indices(backend, "begins", grouping, out);
  job.ends =
      plan_indices(backend, "ends", {By::windows, {}, grouping.ends, grouping.end_type}, out);
}

/// As `kept_strides` for groups of rows, which it enters in the job.
SmallShape plan_rows(const Backend& backend, const ReduceCall& call, const SmallShape& shape,
                     const Argument& out, ReduceJob& job) {
  if (job.by == By::windows) {
    plan_windows(backend, call.grouping, out, job);
  } else {
    job.indices = plan_members(backend, call.grouping, shape, out);
  }
  SmallShape expected = shape;
  expected[0] =
      count_groups(call.grouping, shape[0], call.out.extents.empty() ? 1 : call.out.extents[0]);
  if (!std::ranges::equal(call.out.extents, expected)) {
    refuse("out has shape " + shape_text(call.out.extents) + ", but " +
           std::to_string(expected[0]) + " groups of rows of the shape " + shape_text(shape) +
           " give " + shape_text(expected));
  }
  job.groups = expected[0];
  job.group_stride = job.groups > 1 ? call.out.strides[0] : 0;
  return SmallShape(call.out.strides.subspan(1));
}

void check_same_kind(const char* called, Type type, Type out_type) {
  if (is_real(type) == is_real(out_type)) return;
  refuse(called + (" of " + std::string(name(type))) + " cannot give " +
         std::string(name(out_type)));
}

}  // namespace

void check_types(const Operation& operation, std::string_view called, Type type, Type out_type) {
  check_domain(operation, called, type);
  if (operation.can_give(type, out_type) || (operation.op == Op::sum && out_type == type)) return;
  refuse(std::string(called) + " of " + std::string(name(type)) + " cannot give " +
         std::string(name(out_type)));
}

void check_correction(const Operation& operation, double correction) {
  if (correction == 0) return;
  if (!operation.takes_correction()) refuse(std::string(operation.name) + " takes no correction");
  if (!(std::fabs(correction) >= 0x1p-11 && std::fabs(correction) <= 0x1p53)) {
    refuse("the correction must be 0, or from 2^-11 to 2^53 in magnitude");
  }
}

std::size_t out_size(Op op, Type type, Type out_type, Form form) {
  if (form == Form::rounded) return size_of(out_type);
  return sizeof(std::int64_t) *
         (form == Form::wide ? wide_layout(type).words() : RawPartial::words(op));
}

std::int64_t count_groups(const RawGrouping& grouping, std::int64_t rows, std::int64_t keyed) {
  if (const std::optional<std::int64_t> length = grouping.window_length) {
    if (*length < 1) refuse("a window has at least one row, not " + std::to_string(*length));
    return std::max<std::int64_t>(rows - *length + 1, 0);
  }
  const std::int64_t count = grouping.indices.size;
  return grouping.by == By::keys      ? keyed
         : grouping.by == By::windows ? count
                                      : std::max<std::int64_t>(count - 1, 0);
}

Shape result_shape(const ReduceCall& call, std::int64_t groups) {
  const SmallShape shape = input_shape(call);
  const Marks reduced = reduced_axes(call.grouping, shape);
  Shape result;
  if (call.grouping.by > By::axes) result.push_back(count_groups(call.grouping, shape[0], groups));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis]) result.push_back(shape[axis]);
  }
  return result;
}

Indices plan_indices(const Backend& backend, const char* name, const RawGrouping& rows,
                     const Argument& out) {
  if (is_real(rows.index_type)) refuse(std::string(name) + " are int32 or int64");
  out.check_apart(Argument(backend, name, rows.indices.array(), size_of(rows.index_type)), false);
  return {rows.indices.data, rows.indices.stride, rows.index_type == Type::i64};
}

MapJob plan(const Backend& backend, const MapCall& call) {
  check_domain(facts(call.op), name(call.op), call.type);
  const Argument out(backend, "out", call.out, size_of(call.type));
  out.check_distinct();
  AxisList axes = axes_with(call.out.extents);
  add_inputs(backend, call, axes, out, true);
  out.set_strides(axes, &Offsets::out);
  if (facts(call.op).is_random()) number_in_order(axes, &Offsets::x);

  MapJob job{call.op,       call.type,  call.x.data, call.y.data,
             call.out.data, call.alpha, call.beta,   {}};
  if (count_of(call.out.extents) > 0) run_forwards(axes, job);
  job.walk = make_walk(axes, Pace::output);
  return job;
}

ReduceJob plan(const Backend& backend, const ReduceCall& call) {
  const Operation& operation = facts(call.op);
  if (call.kernel != nullptr && backend.name != "cuda")
    refuse("transform_sum of a device function needs the cuda backend, not " + backend.name);
  const char* const adding = call.op == Op::sum ? "index_add" : "matmul with a bias";
  check_types(operation, call.onto ? adding : operation.name, call.type, call.out_type);
  if (call.onto) check_same_kind(adding, call.type, call.out_type);
  check_correction(operation, call.options.correction);
  const Argument out(backend, "out", call.out,
                     out_size(call.op, call.type, call.out_type, call.form));
  out.check_distinct();
  const SmallShape shape = input_shape(call);
  const Marks reduced = reduced_axes(call.grouping, shape);
  AxisList axes = axes_with(shape);
  add_inputs(backend, call, axes, out,
             !call.onto && call.grouping.by != By::windows && count_of(shape) == 1);

  ReduceJob job{};
  job.op = call.op;
  job.type = call.type;
  job.x = call.x.data;
  job.y = operation.inputs > 1 ? call.y.data : nullptr;
  job.out = call.out.data;
  job.epilogue = {call.op, call.out_type, call.options, call.onto, call.form};
  job.kernel = call.kernel;
  job.by = std::max(call.grouping.by, By::axes);
  job.groups = 1;
  const SmallShape out_strides = job.by == By::axes ? kept_strides(call.out, shape, reduced)
                                                    : plan_rows(backend, call, shape, out, job);

  AxisList outer;
  AxisList inner;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!reduced[axis]) axes[axis].stride.out = out_strides[outer.size()];
    (reduced[axis] ? inner : outer).push_back(axes[axis]);
  }
  if (operation.is_index()) {
    number_in_order(inner, &Offsets::out);
  } else if (job.by == By::axes) {
    run_forwards(inner, job);
  }
  job.outer = make_walk(outer, Pace::inputs);
  job.inner = make_walk(inner, Pace::inputs);
  if (operation.is_extreme() && job.by == By::axes && job.inner.size == 0 &&
      call.form == Form::rounded) {
    refuse("x, with shape " + shape_text(shape) +
           ", is empty along a reduced axis, so it has no least or greatest element there");
  }
  return job;
}

ScanPlan plan(const Backend& backend, const ScanCall& call) {
  check_types(facts(Op::sum), "cumsum", call.type, call.out_type);
  check_same_kind("cumsum", call.type, call.out_type);
  const Argument x(backend, "x", call.x, size_of(call.type));
  const Argument out(backend, "out", call.out, size_of(call.out_type));
  const std::int64_t count = count_of(call.x.extents);
  const bool flat = !call.axis && std::ranges::equal(call.out.extents, std::span(&count, 1));
  if (!flat && !std::ranges::equal(call.out.extents, call.x.extents)) {
    refuse("out has shape " + shape_text(call.out.extents) + " but x has shape " +
           shape_text(call.x.extents));
  }
  out.check_distinct();

  AxisList axes = axes_with(call.x.extents);
  x.set_strides(axes, &Offsets::x);
  if (flat) {
    number_in_order(axes, &Offsets::out);
    for (Axis& axis : axes) axis.stride.out *= count > 1 ? call.out.strides[0] : 1;
  } else {
    out.set_strides(axes, &Offsets::out);
  }
  const auto alike = [](const Axis& axis) {
    return axis.extent == 1 || axis.stride.x == axis.stride.out;
  };
  const bool same = call.x.data == call.out.data && size_of(call.type) == size_of(call.out_type) &&
                    std::ranges::all_of(axes, alike);
  if (!same) out.check_apart(x, true);

  AxisList line;
  AxisList outer;
  const std::size_t along = call.axis ? axis_number(*call.axis, call.x.extents) : 0;
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    (call.axis && axis != along ? outer : line).push_back(axes[axis]);
  const Walk walk = make_walk(line, Pace::given);
  ScanJob job{
      call.type,
      call.x.data,
      call.out.data,
      {Op::sum, call.out_type, {0, call.skip_nan && is_real(call.type)}, false, Form::rounded},
      walk.axis[0],
      {},
      nullptr};
  job.line.stride.y = 0;
  if (call.grouping.by > By::axes) {
    if (call.grouping.by == By::windows || !call.axis || along != 0)
      refuse("cumsum groups by segments or keys, along axis 0");
    const bool limited = call.carry != nullptr && !call.carry->extents().empty();
    job.by = call.grouping.by;
    job.indices = plan_members(backend, call.grouping, call.x.extents, out);
    job.groups = count_groups(call.grouping, 0, limited ? call.carry->extents()[0] : INT64_MAX);
  }
  if (call.carry != nullptr) {
    const std::int64_t lines = number_in_order(outer, &Offsets::y);
    if (__int128_t{lines} * job.groups != std::ssize(*call.carry) ||
        facts(call.carry->op()).fold != Fold::values || call.carry->type() != call.type) {
      refuse("the carry must hold a sum of the input's type for each line");
    }
  }
  job.outer = make_walk(outer, Pace::inputs);
  return {job, walk};
}

}  // namespace truevec::detail
