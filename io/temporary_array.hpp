#pragma once

#include <string>
#include <utility>

#include "io/file.hpp"
#include "io/tiling.hpp"

namespace truevec::io {

/// An array in a temporary file, with no header. Its boxes may be written in any sequence.
class TemporaryArray {
 public:
  explicit TemporaryArray(ArrayInfo info) : info_(std::move(info)) {}

  /// `values` is the box's elements, in the array's order.
  void write(const Box& box, const void* values) {
    const std::size_t element = size_of(info_.type);
    const auto* next = static_cast<const char*>(values);
    for_each_run(box, info_.shape, info_.order, [&](std::size_t first, std::size_t length) {
      file_.write(first * element, {next, length * element});
      next += length * element;
    });
  }

  /// Hands the file over, to be called `path` in messages.
  InputFile read_as(std::string path) && { return std::move(file_).read_as(std::move(path)); }

 private:
  ArrayInfo info_;
  TemporaryFile file_;
};

}  // namespace truevec::io
