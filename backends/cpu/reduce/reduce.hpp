#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail {

/// Both are for a job whose indices have been checked.
void reduce_on_host(const ReduceJob& job, const Threads& threads = {}, Simd simd = best_simd());
void matmul_on_host(const MatmulJob& product, const Threads& threads = {}, Simd simd = best_simd());

}  // namespace truevec::detail
