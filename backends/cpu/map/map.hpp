#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

void map_on_host(const MapJob& job, const Threads& threads = {}, Simd simd = best_simd());

}  // namespace truevec::detail
