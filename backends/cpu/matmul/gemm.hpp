#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail {

/// False if tiles do not suit the product, and then nothing was done.
bool multiply_on_host(const MatmulJob& product, const Threads& threads, Simd simd);

}  // namespace truevec::detail
