#pragma once

// What a file says about its array, apart from the values.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/element.hpp"

namespace truevec::io {

/// The length of each axis. A scalar has none.
using Shape = std::vector<std::size_t>;

/// An element's index along each axis.
using Indices = std::vector<std::size_t>;

/// Which index changes fastest from one element to the next: the last in C, the first in Fortran.
enum class Order { c, fortran };

struct ArrayInfo {
  Type type = Type::f32;
  Shape shape;
  Order order = Order::c;
};

/// The number of elements, unless that is too large to count.
std::optional<std::size_t> checked_count(const Shape& shape);

inline std::size_t count(const Shape& shape) { return checked_count(shape).value(); }

/// The shape without its axes of length 1, which makes a row and a column the same vector.
Shape squeezed(Shape shape);

/// The entries for those axes whose mark is `wanted`.
Shape select(const Shape& shape, const std::vector<bool>& marks, bool wanted);

/// The axes, from the one that changes fastest to the slowest.
std::vector<std::size_t> fastest_first(const Shape& shape, Order order);

/// How many elements apart the neighbours along each axis are.
std::vector<std::size_t> strides_of(const Shape& shape, Order order);

/// The indices of the element that comes at `position`.
Indices indices_of(std::size_t position, const Shape& shape, Order order);

/// The reverse of `indices_of`.
std::size_t position_of(const Indices& indices, const Shape& shape, Order order);

/// "16", "2 x 3".
std::string describe(const Shape& shape);

}  // namespace truevec::io
