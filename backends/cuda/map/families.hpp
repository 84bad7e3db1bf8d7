#pragma once

// The kernels that `launch_map` chooses among, besides its own.

#include "backends/cuda/runtime/runtime.hpp"
#include "core/plan/vectors.hpp"

namespace truevec::detail::cuda {

/// For a job of several axes.
void launch_map_tiles(const Launch& launch, const MapJob& job);
void launch_function(const Launch& launch, const VectorMap& call);
void launch_draw(const Launch& launch, const MapJob& job);

}  // namespace truevec::detail::cuda
