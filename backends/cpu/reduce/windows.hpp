#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// For a job by windows that has outputs.
void reduce_windows_on_host(const ReduceJob& job, const Threads& threads, Simd simd);

}  // namespace truevec::detail
