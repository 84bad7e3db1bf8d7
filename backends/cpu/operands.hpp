#pragma once

// The contiguous operands that vector loops take, and how they are made of any other elements.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/host/tallies.hpp"
#include "core/plan/walk.hpp"

namespace truevec::detail {

/// Runs of `length` operands, one for each slot from `slot` on. With one input, `y` is `x`.
struct Lines {
  const void* x;
  const void* y;
  std::int64_t length;
  int slot = 0;
  int count = 1;
  /// From one run to the next.
  Offsets stride{};
  /// For `argmin` and `argmax`, which report `index(i)`. It rises with i.
  std::int64_t first_index = 0;
  std::int64_t index_step = 0;
  const std::int64_t* listed = nullptr;

  [[nodiscard]] std::int64_t index(std::int64_t i) const {
    return listed != nullptr ? listed[i] : first_index + i * index_step;
  }
};

/// Rows of operands, with one column for each slot from `slot` on.
struct Band {
  static constexpr int most_rows = 16;
  static constexpr int least_columns = 16;

  const void* x[most_rows];
  const void* y[most_rows];
  /// For `argmin` and `argmax`. It rises.
  std::int64_t index[most_rows];
  int rows;
  int columns;
  int slot;
  /// From an operand to one that is worth prefetching.
  Offsets ahead;

  /// How many of `left` columns to take next, if `most` fit. The rest are still enough for a band.
  static int next_columns(int left, int most) {
    return left <= most ? left : std::min(most, left - least_columns);
  }
};

/// An integer that may not be a `double` becomes infinity, which leaves its output in doubt.
inline double as_operand(std::int64_t element) {
  const auto value = static_cast<double>(element);
  return std::fabs(value) < 0x1p53 ? value : INFINITY;
}

/// Element i stands `i * stride` elements from `data`, or `listed[i] * stride`.
struct Source {
  const void* data;
  std::int64_t stride;
  const std::int64_t* listed = nullptr;
};

using Gatherer = void (*)(const Source& from, int count, void* to, Simd simd);

/// Converts to the same type, to `double` by `as_operand`, or to the type of its sums.
Gatherer gatherer(Type from, Type to);

}  // namespace truevec::detail
