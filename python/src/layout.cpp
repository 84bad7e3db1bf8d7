#include "python/src/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace truevec::python {

std::size_t Layout::size() const {
  std::size_t product = 1;
  for (const Axis& axis : axes) product *= axis.length;
  return product;
}

bool Layout::same_shape(const Layout& other) const {
  return std::ranges::equal(axes, other.axes, {}, &Axis::length, &Axis::length);
}

std::string Layout::shape_text() const {
  std::string lengths;
  for (const Axis& axis : axes) {
    lengths += (lengths.empty() ? "" : ", ") + std::to_string(axis.length);
  }
  return "(" + lengths + (axes.size() == 1 ? ",)" : ")");
}

bool Layout::may_overlap(std::ptrdiff_t element_size) const {
  if (size() == 0) return false;
  std::ptrdiff_t reach = element_size;
  for (const std::size_t number : memory_order()) {
    const Axis& axis = axes[number];
    if (axis.length > 1 && std::abs(axis.stride) < reach) return true;
    reach += (axis.length - 1) * std::abs(axis.stride);
  }
  return false;
}

Order Layout::c_order() const {
  Order order(axes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

Order Layout::memory_order() const {
  Order order = c_order();
  std::ranges::sort(order, {}, [&](std::size_t axis) { return std::abs(axes[axis].stride); });
  return order;
}

std::optional<std::ptrdiff_t> Layout::step(const Order& order) const {
  std::ptrdiff_t step = 0;
  std::ptrdiff_t passed = 1;
  for (const std::size_t number : order) {
    const Axis& axis = axes[number];
    if (axis.length == 1) continue;
    if (passed == 1) step = axis.stride;
    if (axis.stride != step * passed) return std::nullopt;
    passed *= axis.length;
  }
  return step;
}

}  // namespace truevec::python
