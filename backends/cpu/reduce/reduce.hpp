#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// For a job whose indices have been checked.
void reduce_groups_on_host(const ReduceJob& job, const Threads& threads = {},
                           Simd simd = best_simd());

}  // namespace truevec::detail
