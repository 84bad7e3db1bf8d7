#pragma once

// The groups of targets that need CUDA's own interface.

#include "perf/scorecard.hpp"

namespace truevec::perf {

#if TRUEVEC_PERF_CUDA
/// The host's time to queue one call, against a bare kernel launch.
void overhead_targets(Scorecard& card);

/// Arrays in host memory, against hand-written pipelines.
void host_targets(Scorecard& card);
#else
inline constexpr auto overhead_targets = nullptr;
inline constexpr auto host_targets = nullptr;
#endif

}  // namespace truevec::perf
