#pragma once

#include "core/host/simd.hpp"
#include "core/host/threads.hpp"
#include "core/nd/jobs.hpp"

namespace truevec::detail {

/// For a job whose indices have been checked.
void reduce_groups_on_host(const GroupJob& job, const Threads& threads = {},
                           Simd simd = best_simd());

}  // namespace truevec::detail
