#pragma once

#include "backends/cuda/runtime/runtime.hpp"

namespace truevec::detail::cuda {

void launch_windows(const Launch& launch, const ReduceJob& job);
/// For a scan that is not plain.
void launch_grouped_scan(const Launch& launch, const ScanJob& job);

}  // namespace truevec::detail::cuda
