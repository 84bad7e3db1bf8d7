#pragma once

// Cuts an array into boxes that fit in memory and that files deliver in long runs.

#include <cstddef>
#include <functional>
#include <span>

#include "io/shape.hpp"

namespace truevec::io {

/// A range of indices along each axis of an array's squeezed shape.
struct Box {
  Indices corner;
  Shape shape;
};

/// All of an array.
Box whole(const Shape& array);

/// How many of the box's elements come in a row, if the array is stored in `order`.
std::size_t run_length(const Shape& box, const Shape& array, Order order);

/// Calls `visit(position, length)` for each such run, from the first to the last.
void for_each_run(const Box& box, const Shape& array, Order order,
                  const std::function<void(std::size_t, std::size_t)>& visit);

/// Covers an array with boxes of at most `limit` elements.
class Tiling {
 public:
  /// For one order, the boxes are consecutive ranges of the array taken in it. For both, they are
  /// cut so that each order has runs of about the square root of `limit`.
  Tiling(const Shape& array, std::span<const Order> orders, std::size_t limit);
  Tiling(const Shape& array, Order order, std::size_t limit) : Tiling(array, {&order, 1}, limit) {}

  /// The shape of the largest box.
  [[nodiscard]] const Shape& tile() const { return tile_; }
  [[nodiscard]] std::size_t size() const { return count(grid_); }
  [[nodiscard]] Box operator[](std::size_t number) const;

 private:
  void grow(Order order, std::size_t limit);

  Shape array_;
  Order order_;
  Shape tile_;
  /// The number of boxes along each axis.
  Shape grid_;
};

}  // namespace truevec::io
