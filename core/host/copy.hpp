#pragma once

#include <cstddef>

#include "core/plan/walk.hpp"

namespace truevec::detail {

/// Copies `count` elements of `size` bytes, from the walk's element `first` on, from their offsets
/// in x to those in out. The two do not overlap.
void copy_elements(const Walk& walk, std::size_t size, const void* x, void* out, std::int64_t first,
                   std::int64_t count);

}  // namespace truevec::detail
