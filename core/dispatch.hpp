#pragma once

// The one road from a job to the backend: straight there, or with its arrays brought in blocks.

#include <cstdint>

#include "core/engine.hpp"
#include "core/plan/plans.hpp"

namespace truevec::detail {

inline constexpr std::size_t no_limit = SIZE_MAX;

void run(Engine& engine, const MapJob& job, const Homes& homes);

/// At most `limit` bytes of the arrays are on the device at a time. Indices in host memory have
/// been checked.
void run(Engine& engine, const ReduceJob& job, const Homes& homes, std::size_t limit);

}  // namespace truevec::detail
