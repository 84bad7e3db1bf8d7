#pragma once

#include "backends/cpu/threads.hpp"
#include "core/host/simd.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail {

/// Runs the job if it is a sparse matrix of `float` or `double` times a vector, with a result of
/// that type. Its rows are mostly too short for vector loops.
bool multiply_sparse_on_host(const MatmulJob& product, const Threads& threads, Simd simd);

}  // namespace truevec::detail
