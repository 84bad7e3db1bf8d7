#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail {

/// It throws `std::bad_alloc` before it writes anything, or not at all.
void multiply_on_host(const MatmulJob& product, const Threads& threads, Simd simd);

}  // namespace truevec::detail
