#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// A quick try at sums, means and dots by many keys. False if the job is another, or if an output
/// is in doubt. It may then have written others, unless they are added to, and all must be computed
/// again.
bool scatter_sums(const ReduceJob& job, const Threads& threads, Simd simd);

}  // namespace truevec::detail
