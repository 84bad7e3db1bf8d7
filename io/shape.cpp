#include "io/shape.hpp"

#include <algorithm>
#include <numeric>

namespace truevec::io {

std::optional<std::size_t> checked_count(const Shape& shape) {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  std::size_t product = 1;
  for (const std::size_t length : shape) {
    if (__builtin_mul_overflow(product, length, &product)) return std::nullopt;
  }
  return product;
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Shape select(const Shape& shape, const std::vector<bool>& marks, bool wanted) {
  Shape selected;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (marks[axis] == wanted) selected.push_back(shape[axis]);
  }
  return selected;
}

std::vector<std::size_t> fastest_first(const Shape& shape, Order order) {
  std::vector<std::size_t> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (order == Order::c) std::ranges::reverse(axes);
  return axes;
}

std::vector<std::size_t> strides_of(const Shape& shape, Order order) {
  std::vector<std::size_t> strides(shape.size());
  std::size_t stride = 1;
  for (const std::size_t axis : fastest_first(shape, order)) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Indices indices_of(std::size_t position, const Shape& shape, Order order) {
  Indices indices(shape.size());
  for (const std::size_t axis : fastest_first(shape, order)) {
    indices[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return indices;
}

std::size_t position_of(const Indices& indices, const Shape& shape, Order order) {
  const auto strides = strides_of(shape, order);
  return std::inner_product(indices.begin(), indices.end(), strides.begin(), std::size_t{0});
}

std::string describe(const Shape& shape) {
  std::string text;
  for (const std::size_t length : shape) {
    text += (text.empty() ? "" : " x ") + std::to_string(length);
  }
  return text.empty() ? "scalar" : text;
}

}  // namespace truevec::io
