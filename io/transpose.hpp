#pragma once

#include <cstddef>
#include <functional>

#include "io/layout.hpp"

namespace truevec::io {

/// Copies `count` elements to `out`, from position `first` in the order they are stored.
using Source = std::function<void(std::size_t first, std::size_t count, void* out)>;

/// Reads a range, in C order, of an array that `source` holds in Fortran order. With the shape
/// reversed, the two orders change places. It takes a page of memory beyond `out`.
void read_transposed(const Source& source, Type type, const Shape& shape, std::size_t first,
                     std::size_t count, void* out);

}  // namespace truevec::io
