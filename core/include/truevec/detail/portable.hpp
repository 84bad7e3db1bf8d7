#pragma once

// What lets one function body be compiled for the host and for a GPU.

// A missing header ends the compilation, where #error would let a hundred more errors follow.
#if __cplusplus < 202002L
#include <truevec needs C++20: compile with -std=c++20, or link the CMake target truevec::truevec>
#endif

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TRUEVEC_PORTABLE __host__ __device__ inline
#else
#define TRUEVEC_PORTABLE inline
#endif

// Device code keeps an array in registers only if every loop over it is unrolled. A long loop
// over memory would run out of them.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define TRUEVEC_UNROLL _Pragma("unroll")
#define TRUEVEC_UNROLL_PARTLY _Pragma("unroll 8")
#define TRUEVEC_NO_UNROLL _Pragma("unroll 1")
#else
#define TRUEVEC_NO_UNROLL
#define TRUEVEC_UNROLL
#define TRUEVEC_UNROLL_PARTLY
#endif

namespace truevec::detail {

/// std::bit_cast, which device code may not call.
template <class To, class From>
TRUEVEC_PORTABLE constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

}  // namespace truevec::detail
