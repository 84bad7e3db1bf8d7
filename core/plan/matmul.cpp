// A matrix product is a `dot` along the last axis of two views that broadcast, and a sparse one a
// `dot` by segments.

#include "core/plan/matmul.hpp"

#include <algorithm>

#include "core/dispatch.hpp"

namespace truevec::detail {
namespace {

/// A view whose axes can be rearranged.
struct Axed {
  explicit Axed(const RawArray& array)
      : whole(array),
        extents(array.extents.begin(), array.extents.end()),
        strides(array.strides.begin(), array.strides.end()) {}

  /// Makes an axis of extent 1, with `after` axes after it.
  void insert(std::ptrdiff_t after) {
    extents.insert(extents.end() - after, 1);
    strides.insert(strides.end() - after, 0);
  }

  void swap_last_two() {
    for (Shape* numbers : {&extents, &strides}) std::swap(numbers->end()[-2], numbers->back());
  }

  /// Brings to the front the axis that has `after` axes after it.
  void lead_with(std::ptrdiff_t after) {
    for (Shape* numbers : {&extents, &strides}) {
      std::rotate(numbers->begin(), numbers->end() - after - 1, numbers->end() - after);
    }
  }

  [[nodiscard]] RawArray array() const { return {whole.data, extents, strides, whole.memory}; }

  RawArray whole;
  Shape extents;
  Shape strides;
};

Shape left_shape(const MatmulCall& call) {
  if (call.sparse == nullptr) return {call.a.extents.begin(), call.a.extents.end()};
  const RawCsr& matrix = *call.sparse;
  if (matrix.offsets.indices.size == 0)
    refuse("offsets is empty; it needs one more element than the matrix has rows");
  if (matrix.columns.indices.size != matrix.values.size) {
    refuse("the sparse matrix has " + std::to_string(matrix.values.size) + " values but " +
           std::to_string(matrix.columns.indices.size) + " column indices");
  }
  return {matrix.offsets.indices.size - 1, matrix.column_count};
}

struct Planned {
  ReduceJob job;
  Homes homes;
};

Planned plan_dense(const Backend& backend, ReduceCall dot, Axed a, Axed b, Axed out) {
  const bool left_vector = a.extents.size() == 1;
  const bool right_vector = b.extents.size() == 1;
  if (!right_vector && dot.op == Op::dot) b.swap_last_two();
  a.insert(1);
  if (!right_vector) b.insert(2);
  if (right_vector) out.insert(0);
  if (left_vector && !right_vector) out.insert(1);
  const std::int64_t last = -1;
  dot.grouping = {By::axes, {&last, 1}};
  dot.x = a.array();
  dot.y = b.array();
  dot.out = out.array();
  return {plan(backend, dot), {backend.memory, dot, 2}};
}

/// Plans as if every term met row 0 of b, and then adds the lookup.
Planned plan_sparse(const Backend& backend, ReduceCall dot, const RawCsr& matrix, Axed b, Axed out,
                    const Argument& result) {
  if (matrix.column_count == 0 && matrix.values.size > 0)
    throw Error(ErrorCode::out_of_range, "the sparse matrix has entries, but no columns");
  if (b.extents.size() > 1) {
    for (Axed* array : {&b, &out}) array->lead_with(1);
  }
  const Lookup lookup{plan_indices(backend, "columns", matrix.columns, result), b.extents[0],
                      b.extents[0] > 1 ? b.strides[0] : 0};
  Shape extents(b.extents.size(), 1);
  b.extents[0] = extents[0] = matrix.values.size;
  b.strides[0] = 0;
  const Shape strides(b.extents.size(), matrix.values.stride);
  dot.grouping = matrix.offsets;
  dot.x = {matrix.values.data, extents, strides, matrix.values.memory};
  dot.y = b.array();
  dot.out = out.array();
  Planned planned{plan(backend, dot), {backend.memory, dot, 2}};
  planned.job.lookup = lookup;
  planned.homes.columns = matrix.columns.indices.memory;
  return planned;
}

}  // namespace

Shape product_shape(const MatmulCall& call) {
  const Shape a = left_shape(call);
  const std::span<const std::int64_t> b = call.b.extents;
  const bool distances = call.op == Op::distance;
  const auto fail = [&](const char* reason) {
    refuse("a has shape " + shape_text(a) + " and b has shape " + shape_text(b) + reason);
  };
  if (std::min(a.size(), b.size()) < (distances ? 2 : 1)) {
    fail(distances ? ", but cdist needs two axes of each, with a point in each row"
                   : ", but matmul needs an axis of each");
  }
  const std::size_t inner = b.size() - (distances || b.size() == 1 ? 1 : 2);
  if (a.back() != b[inner]) {
    fail(distances ? ", so their points differ in length"
                   : ", so the rows of a and the columns of b differ in length");
  }
  const auto batches = [](std::span<const std::int64_t> extents) {
    return extents.first(std::max<std::size_t>(extents.size(), 2) - 2);
  };
  const std::optional<SmallShape> common = broadcast(batches(a), batches(b));
  if (!common) fail(", whose batches do not broadcast together");
  Shape shape(common.value().begin(), common.value().end());
  if (a.size() > 1) shape.push_back(a.end()[-2]);
  if (b.size() > 1) shape.push_back(b[b.size() - (distances ? 2 : 1)]);
  return shape;
}

void run(Context& context, const MatmulCall& call) {
  Engine& engine = Engine::of(context);
  const Backend& backend = *engine.backend;
  const Shape shape = product_shape(call);
  Axed out(call.out);
  if (shape.empty() && count_of(out.extents) == 1) out.extents = out.strides = {};
  if (out.extents != shape) {
    refuse("out has shape " + shape_text(out.extents) + ", but the shapes " +
           shape_text(left_shape(call)) + " and " + shape_text(call.b.extents) + " give " +
           shape_text(shape));
  }
  const Argument result(backend, "out", call.out, size_of(call.out_type));
  result.check_distinct();
  result.check_apart(Argument(backend, "b", call.b, size_of(call.type)), false);
  if (call.sparse == nullptr)
    result.check_apart(Argument(backend, "a", call.a, size_of(call.type)), false);
  std::optional<MapCall> start;
  if (call.bias) {
    result.check_apart(Argument(backend, "bias", *call.bias, size_of(call.out_type)), true);
    start = {Op::copy, call.out_type, *call.bias, {}, out.array()};
    if (shape.empty() && count_of(call.bias->extents) == 1)
      start->x.extents = start->x.strides = {};
    AxisList axes;
    for (const std::int64_t extent : shape) axes.push_back({extent, {}});
    Argument(backend, "bias", start->x, size_of(call.out_type)).set_strides(axes, &Offsets::x);
  }

  const ReduceCall dot{
      .op = call.op, .type = call.type, .out_type = call.out_type, .onto = call.bias.has_value()};
  const auto [job, homes] =
      call.sparse == nullptr ? plan_dense(backend, dot, Axed(call.a), Axed(call.b), out)
                             : plan_sparse(backend, dot, *call.sparse, Axed(call.b), out, result);
  check_indices(job, homes);
  if (start) run(context, *start);
  // Blocks of a product would each need the same operands again.
  run(engine, job, homes, no_limit);
}

}  // namespace truevec::detail
