#pragma once

// The groups of targets that need CUDA's own interface.

#include "perf/scorecard.hpp"

namespace truevec::perf {

/// The host's time to queue one call, against a bare kernel launch.
void overhead_targets(Scorecard& card);

/// Arrays in host memory, against hand-written pipelines.
void host_targets(Scorecard& card);

}  // namespace truevec::perf
