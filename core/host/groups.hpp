#pragma once

#include "core/host/threads.hpp"
#include "core/nd/jobs.hpp"

namespace truevec::detail {

/// For a job whose indices have been checked.
void reduce_groups_on_host(const GroupJob& job, const Threads& threads = {});
void scan_on_host(const ScanJob& job, const Threads& threads = {});

}  // namespace truevec::detail
