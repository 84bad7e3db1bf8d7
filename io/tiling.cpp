#include "io/tiling.hpp"

#include <algorithm>
#include <cmath>

namespace truevec::io {

Box whole(const Shape& array) {
  const Shape shape = squeezed(array);
  return {Indices(shape.size()), shape};
}

std::size_t run_length(const Shape& box, const Shape& array, Order order) {
  const Shape shape = squeezed(array);
  std::size_t length = 1;
  for (const std::size_t axis : fastest_first(shape, order)) {
    length *= box[axis];
    if (box[axis] != shape[axis]) break;
  }
  return length;
}

void for_each_run(const Box& box, const Shape& array, Order order,
                  const std::function<void(std::size_t, std::size_t)>& visit) {
  const Shape shape = squeezed(array);
  const auto axes = fastest_first(shape, order);
  const auto strides = strides_of(shape, order);
  const std::size_t length = run_length(box.shape, shape, order);
  const std::size_t corner = position_of(box.corner, shape, order);
  for (std::size_t done = 0, total = count(box.shape); done < total; done += length) {
    std::size_t position = corner;
    std::size_t rest = done;
    for (const std::size_t axis : axes) {
      position += rest % box.shape[axis] * strides[axis];
      rest /= box.shape[axis];
    }
    visit(position, length);
  }
}

Tiling::Tiling(const Shape& array, std::span<const Order> orders, std::size_t limit)
    : array_(squeezed(array)), order_(orders.front()), tile_(array_.size(), 1) {
  if (count(array_) == 0) {
    tile_ = grid_ = array_;
    return;
  }
  for (const Order other : orders) {
    if (other != order_) grow(other, static_cast<std::size_t>(std::sqrt(limit)));
  }
  grow(order_, limit);
  for (std::size_t axis = 0; axis < array_.size(); ++axis) {
    grid_.push_back((array_[axis] - 1) / tile_[axis] + 1);
  }
}

Box Tiling::operator[](std::size_t number) const {
  Box box{indices_of(number, grid_, order_), tile_};
  for (std::size_t axis = 0; axis < array_.size(); ++axis) {
    box.corner[axis] *= tile_[axis];
    box.shape[axis] = std::min(tile_[axis], array_[axis] - box.corner[axis]);
  }
  return box;
}

/// Lengthens the tile's runs in `order`, as far as `limit` elements allow.
void Tiling::grow(Order order, std::size_t limit) {
  for (const std::size_t axis : fastest_first(array_, order)) {
    const std::size_t across = count(tile_) / tile_[axis];
    tile_[axis] = std::clamp(limit / across, tile_[axis], array_[axis]);
    if (tile_[axis] != array_[axis]) return;
  }
}

}  // namespace truevec::io
