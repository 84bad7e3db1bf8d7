#pragma once

// One thread's share of a job that is not arithmetic.

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

void function_on_host(const MapJob& job, Slice slice, Simd simd);
void draw_on_host(const MapJob& job, Slice slice, Simd simd);

}  // namespace truevec::detail
