#pragma once

#include "core/host/simd.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec::detail {

/// Computes `count` elements of a map, from index `first`, on the calling thread.
void map_on_host(const MapCall& call, std::size_t first, std::size_t count,
                 Simd simd = best_simd());

}  // namespace truevec::detail
