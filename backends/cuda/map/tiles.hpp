#pragma once

#include "backends/cuda/runtime/runtime.hpp"

namespace truevec::detail::cuda {

/// For a job of several axes.
void launch_map_tiles(const Launch& launch, const MapJob& job);

}  // namespace truevec::detail::cuda
