#pragma once

// The header of NumPy's .npy format, versions 1 to 3.

#include <cstddef>
#include <string>

#include "io/file.hpp"
#include "io/shape.hpp"

namespace truevec::io {

struct NpyHeader {
  ArrayInfo info;
  /// Whether the values' byte order is not this machine's.
  bool swapped = false;
  /// Where the values start.
  std::size_t offset = 0;
};

/// Throws unless the file holds exactly the values that its header describes.
NpyHeader read_npy_header(const InputFile& file);

/// What comes before values in this machine's byte order.
std::string npy_header(const ArrayInfo& info);

}  // namespace truevec::io
