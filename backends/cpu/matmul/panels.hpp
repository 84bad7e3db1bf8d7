#pragma once

// Parts of the two factors of a product as doubles, and the vector loop that multiplies them.

#include "core/host/simd.hpp"

namespace truevec::detail {

struct Panels {
  /// A multiple of the rows and of the columns that the loop takes at once, with any vectors.
  static constexpr int granule = 48;
  static constexpr int most_lines = 5 * granule;
  /// This many terms of the columns that the loop is at stay in the first cache.
  static constexpr int most_terms = 128;
  /// Rows that are a power of two apart would crowd the cache.
  static constexpr int x_pitch = most_terms + 8;
  static constexpr int pitch = most_lines + 8;

  alignas(64) double x[most_lines][x_pitch];
  alignas(64) double y[most_terms][pitch];
  alignas(64) double sums[most_lines][pitch];

  /// Adds x y to the sums. It also works on the rest of the last granule of rows and of columns.
  void multiply(int rows, int columns, int terms, Simd simd);
};

}  // namespace truevec::detail
