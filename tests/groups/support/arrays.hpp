#pragma once

// Arrays with several axes, as the tests hold them on the host.

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/guarded.hpp"

namespace test {

using Numbers = std::vector<std::int64_t>;

std::int64_t product(const Numbers& extents);
std::string describe(const Numbers& numbers);

struct Layout {
  Numbers extents{};
  Numbers strides{};
  /// Of the run of memory that holds the elements. Its stride is 1.
  Arrangement arrangement{};

  /// The strides that repeat the array to fill `shape`.
  [[nodiscard]] Numbers strides_as(const Numbers& shape) const;
};

Layout c_order(const Numbers& extents, Place place = Place::compute);
Layout fortran_order(const Numbers& extents);
std::string describe(const Layout& layout);

/// From the first element to each, in C order.
Numbers offsets_of(const Numbers& extents, const Numbers& strides);

/// Every slot from an array's lowest address to its highest. They start as guard values.
struct Image {
  Image() : Image(Type::f32, c_order({0})) {}
  Image(Type element_type, Layout where);

  Bits& operator[](std::int64_t offset) { return slots[origin + offset]; }
  Bits operator[](std::int64_t offset) const { return slots[origin + offset]; }

  /// In C order.
  void assign(const std::vector<Bits>& values);
  [[nodiscard]] std::vector<Bits> values() const { return values_as(layout.extents); }
  [[nodiscard]] std::vector<Bits> values_as(const Numbers& shape) const;

  Type type;
  Layout layout;
  /// The slot of the first element.
  std::int64_t origin = 0;
  std::vector<Bits> slots;
};

}  // namespace test
