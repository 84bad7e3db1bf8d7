#pragma once

#include "core/backend.hpp"

namespace truevec::detail {

/// Ordinary host memory, aligned to a cache line. Throws `out_of_memory`.
Allocation allocate_pageable(std::size_t bytes);

/// Pinned memory only makes things faster, so its lack is no error.
Allocation allocate_pinned_or_pageable(Backend& backend, std::size_t bytes);

}  // namespace truevec::detail
