#pragma once

// When an array of any shape is a strided vector.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace truevec::python {

struct Axis {
  std::ptrdiff_t length;
  /// In bytes.
  std::ptrdiff_t stride;
};

/// Axis numbers, from the one that changes fastest to the one that changes slowest.
using Order = std::vector<std::size_t>;

struct Layout {
  std::vector<Axis> axes;

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool same_shape(const Layout& other) const;
  /// As Python prints a tuple.
  [[nodiscard]] std::string shape_text() const;
  /// False if each axis steps over all that the faster ones reach, as in any slice or transpose.
  [[nodiscard]] bool may_overlap(std::ptrdiff_t element_size) const;

  /// The order that flat indices count in.
  [[nodiscard]] Order c_order() const;
  /// The order in which the elements lie in memory.
  [[nodiscard]] Order memory_order() const;
  /// The bytes between successive elements in that order, if it is the same for all of them.
  [[nodiscard]] std::optional<std::ptrdiff_t> step(const Order& order) const;
};

}  // namespace truevec::python
