#pragma once

// What the library is measured against. A peer's function gives a call that does the work, queued
// if that is on a GPU, or an empty call if the peer cannot do it.

#include "perf/harness/operation.hpp"

namespace truevec::perf {

/// sum, dot or distance of contiguous float or double, as a first program would write it: one loop
/// on one thread, in the arrays' own precision.
Call sequential_call(const Operands& operands);
/// add, sum and dot of contiguous float and double, by native_loop.hpp.
Call native_call(const Operands& operands);

inline Call not_built(const Operands&) { return {}; }

#if TRUEVEC_PERF_CUDA
/// add and axpby, with one element per thread.
Call per_thread_call(const Operands& operands);
/// cub::DeviceReduce's own Sum, Min, Max, ArgMin and ArgMax, of contiguous float and double.
Call cub_call(const Operands& operands);
/// axpy, dot and nrm2, of float and double.
Call cublas_call(const Operands& operands);
/// Launches a kernel that does nothing.
void launch_nothing(void* stream);
#else
inline constexpr auto per_thread_call = not_built, cub_call = not_built, cublas_call = not_built;
#endif

#if TRUEVEC_PERF_KOKKOS
/// What a Kokkos user would write for a contiguous add or sum of float or double: one parallel_for
/// or parallel_reduce.
Call kokkos_call(const Operands& operands);
#else
inline constexpr auto kokkos_call = not_built;
#endif

inline constexpr Peer cub_backend{"cub"};
inline constexpr Peer cub_direct{"CUB direct", cub_call};
inline constexpr Peer cublas{"cuBLAS", cublas_call};
inline constexpr Peer native_loop{"native loop", native_call};
inline constexpr Peer per_thread{"one per thread", per_thread_call};
inline constexpr Peer plain_kokkos{"plain Kokkos", kokkos_call};

}  // namespace truevec::perf
