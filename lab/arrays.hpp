#pragma once

#include <cstddef>

#include "io/shape.hpp"

namespace truevec::lab {

/// An array as labs see it: a vector, and so a single row too, is a column.
struct Extent {
  std::size_t rows;
  std::size_t columns;
};

/// Throws for more than two axes.
Extent extent_of(const io::Shape& shape);

/// The shape of an array that a lab hands over. Throws if it cannot be one.
io::Shape checked_shape(const void* values, int rows, int columns);

}  // namespace truevec::lab
