#pragma once

#include "backends/cpu/threads.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

void scan_on_host(const ScanJob& job, const Threads& threads = {});

}  // namespace truevec::detail
