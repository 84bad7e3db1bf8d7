#pragma once

#include "backends/cpu/threads.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// For a scan by segments or keys.
void scan_groups_on_host(const ScanJob& job, const Threads& threads);

}  // namespace truevec::detail
