#pragma once

// Between the elements of an array, at the offsets `x` of a walk, and consecutive places.

#include <cstddef>

#include "core/plan/walk.hpp"

namespace truevec::detail {

/// Each moves `count` elements of `size` bytes, from the walk's element `first` on.
void gather(const Walk& walk, std::size_t size, const void* array, void* packed, std::int64_t first,
            std::int64_t count);
void scatter(const Walk& walk, std::size_t size, void* array, const void* packed,
             std::int64_t first, std::int64_t count);

}  // namespace truevec::detail
