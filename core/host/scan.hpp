#pragma once

#include "core/host/threads.hpp"
#include "core/nd/jobs.hpp"

namespace truevec::detail {

void scan_on_host(const ScanJob& job, const Threads& threads = {});

}  // namespace truevec::detail
