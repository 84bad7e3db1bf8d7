#pragma once

// How long sequences are shared out among work items.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>

#include "core/plan/walk.hpp"

namespace truevec::detail::kokkos {

/// std::min, which device code may not call.
KOKKOS_INLINE_FUNCTION std::int64_t lesser(std::int64_t a, std::int64_t b) { return a < b ? a : b; }

/// How many pieces of `length` cover `size`.
KOKKOS_INLINE_FUNCTION std::int64_t pieces_in(std::int64_t size, std::int64_t length) {
  return quotient(size + length - 1, length);
}

/// Cuts `lanes` sequences of `size` elements into tiles, each the work of one item, which leaves a
/// state in scratch. The states take at most 64 MiB, and no more than the elements do.
struct LineTiles {
  /// How many states an item merges at each level of a tree over the tiles.
  static constexpr std::int64_t fan = 16;

  std::int64_t length;
  /// In each lane. It is 0 if one tile would hold all.
  std::int64_t count;

  LineTiles(std::int64_t size, std::int64_t lanes, std::int64_t element_bytes,
            std::int64_t state_bytes) {
    // As many as a large GPU has threads.
    constexpr std::int64_t enough = 1 << 18;
    const std::int64_t states = std::min(enough, (64 << 20) / state_bytes);
    // Twice a state's bytes, since the last tile may be nearly empty.
    length = std::max({std::int64_t{64}, 2 * state_bytes / element_bytes,
                       pieces_in(size, std::max(std::int64_t{1}, states / lanes))});
    count = size > length ? pieces_in(size, length) : 0;
  }
};

}  // namespace truevec::detail::kokkos
