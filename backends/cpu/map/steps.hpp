#pragma once

#include "backends/cpu/threads.hpp"
#include "core/backend.hpp"
#include "core/host/simd.hpp"

namespace truevec::detail {

void step_on_host(const StepJob& job, const Threads& threads = {}, Simd simd = best_simd());

}  // namespace truevec::detail
