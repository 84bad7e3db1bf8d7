#pragma once

#include "core/nd/jobs.hpp"

namespace truevec::detail {

/// For a job whose indices have been checked.
void reduce_groups_on_host(const GroupJob& job);
void scan_on_host(const ScanJob& job);

}  // namespace truevec::detail
