#include "io/layout.hpp"

#include <algorithm>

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

Shape indices_of(std::size_t position, const Shape& shape, Order order) {
  Shape indices(shape.size());
  for (std::size_t step = 0; step < shape.size(); ++step) {
    const std::size_t axis = order == Order::fortran ? step : shape.size() - 1 - step;
    indices[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return indices;
}

std::string describe(const Shape& shape) {
  std::string text;
  for (const std::size_t length : shape) {
    text += (text.empty() ? "" : " x ") + std::to_string(length);
  }
  return text.empty() ? "scalar" : text;
}

}  // namespace truevec::io
