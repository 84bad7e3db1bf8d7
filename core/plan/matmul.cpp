// A matrix product is a `dot` along the last axis of two views that broadcast, and a sparse one a
// `dot` by segments. Backends recognise those that they can tile.

#include "core/plan/matmul.hpp"

#include <algorithm>

#include "core/engine.hpp"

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
  return {static_cast<std::int64_t>(matrix.offsets.indices.size) - 1, matrix.column_count};
}

void run_dense(Context& context, GroupCall dot, Axed a, Axed b, Axed out, Axed bias) {
  const bool left_vector = a.extents.size() == 1;
  const bool right_vector = b.extents.size() == 1;
  if (!right_vector && dot.op == Op::dot) b.swap_last_two();
  a.insert(1);
  if (!right_vector) b.insert(2);
  for (Axed* result : {&out, &bias}) {
    if (right_vector) result->insert(0);
    if (left_vector && !right_vector) result->insert(1);
  }
  const std::int64_t last = -1;
  dot.grouping = {By::axes, {&last, 1}};
  dot.x = a.array();
  dot.y = b.array();
  dot.out = out.array();
  if (dot.bias) dot.bias = bias.array();
  run(context, dot);
}

void run_sparse(Context& context, GroupCall dot, const RawCsr& matrix, Axed b, Axed out,
                Axed bias) {
  if (b.extents.size() > 1) {
    for (Axed* array : {&b, &out, &bias}) array->lead_with(1);
  }
  Shape extents(b.extents.size(), 1);
  extents[0] = static_cast<std::int64_t>(matrix.values.size);
  const Shape strides(b.extents.size(), matrix.values.stride);
  dot.grouping = matrix.offsets;
  dot.lookup = matrix.columns;
  dot.x = {matrix.values.data, extents, strides, matrix.values.memory};
  dot.y = b.array();
  dot.out = out.array();
  if (dot.bias) dot.bias = bias.array();
  run(context, dot);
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
  const std::optional<Shape> common = broadcast(batches(a), batches(b));
  if (!common) fail(", whose batches do not broadcast together");
  Shape shape = common.value_or(Shape{});
  if (a.size() > 1) shape.push_back(a.end()[-2]);
  if (b.size() > 1) shape.push_back(b[b.size() - (distances ? 2 : 1)]);
  return shape;
}

void run(Context& context, const MatmulCall& call) {
  const Backend& backend = *Engine::of(context).backend;
  const Shape shape = product_shape(call);
  Axed out(call.out);
  if (shape.empty() && count_of(out.extents) == 1) out.extents = out.strides = {};
  if (out.extents != shape) {
    refuse("out has shape " + shape_text(out.extents) + ", but the shapes " +
           shape_text(left_shape(call)) + " and " + shape_text(call.b.extents) + " give " +
           shape_text(shape));
  }
  const NdArgument result(backend, "out", call.out, size_of(call.out_type));
  result.check_distinct();
  result.check_apart(NdArgument(backend, "b", call.b, size_of(call.type)), false);
  if (call.sparse == nullptr)
    result.check_apart(NdArgument(backend, "a", call.a, size_of(call.type)), false);
  Axed bias = out;
  if (call.bias) {
    const NdArgument given(backend, "bias", *call.bias, size_of(call.out_type));
    result.check_apart(given, true);
    bias.whole = *call.bias;
    if (!shape.empty() || count_of(call.bias->extents) != 1) bias.strides = given.strides_as(shape);
  }

  GroupCall dot{call.op, call.type, call.out_type, {}, {}, {}};
  dot.bias = call.bias;
  dot.probe = call.probe;
  if (call.sparse == nullptr) return run_dense(context, dot, Axed(call.a), Axed(call.b), out, bias);
  if (call.sparse->column_count == 0 && call.sparse->values.size > 0)
    throw Error(ErrorCode::out_of_range, "the sparse matrix has entries, but no columns");
  run_sparse(context, dot, *call.sparse, Axed(call.b), out, bias);
}

}  // namespace truevec::detail
