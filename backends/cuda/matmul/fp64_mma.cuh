#pragma once

// The FP64 tensor cores, or on a GPU without them the same in plain arithmetic.

#include "backends/cuda/primitives/block_merge.cuh"
#include "core/exact/directed.hpp"

namespace truevec::detail::cuda {

enum class Rounding { nearest, down, up };

/// c += x y, for 16 by 8 outputs of 16 terms, in the registers that `mma` names. PTX gives each
/// step the precision of a fused multiply-add in the rounding that is asked for.
template <Rounding Mode>
__device__ void multiply_add(double (&c)[4], const double (&x)[8], const double (&y)[4]) {
#if __CUDA_ARCH__ >= 900
#define TRUEVEC_MMA(rounding)                                                                   \
  asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64." rounding                             \
      " {%0, %1, %2, %3}, "                                                                     \
      "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"             \
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])                                          \
      : "d"(x[0]), "d"(x[1]), "d"(x[2]), "d"(x[3]), "d"(x[4]), "d"(x[5]), "d"(x[6]), "d"(x[7]), \
        "d"(y[0]), "d"(y[1]), "d"(y[2]), "d"(y[3]))
#elif __CUDA_ARCH__ >= 800
#define TRUEVEC_MMA(rounding)                                                                 \
  _Pragma("unroll") for (int i = 0; i < 8;                                                    \
                         ++i) asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64." rounding \
                                  " {%0, %1}, {%2}, {%3}, {%0, %1};" : "+d"(c[i % 2 * 2]),    \
                                  "+d"(c[i % 2 * 2 + 1]) : "d"(x[i]), "d"(y[i / 2]))
#endif
#ifdef TRUEVEC_MMA
  if constexpr (Mode == Rounding::nearest) TRUEVEC_MMA("rn");
  if constexpr (Mode == Rounding::down) TRUEVEC_MMA("rm");
  if constexpr (Mode == Rounding::up) TRUEVEC_MMA("rp");
#undef TRUEVEC_MMA
#else
  const int lane = threadIdx.x % warp_size;
#pragma unroll 1
  for (int t = 0; t < 4; ++t) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const double a = __shfl_sync(all_lanes, x[i / 2], t, 4);
      const double b = __shfl_sync(all_lanes, y[i / 4], (lane % 4 * 2 + i % 2) * 4 + t);
      c[i % 4] = Mode == Rounding::nearest ? fma(a, b, c[i % 4])
                                           : Directed<Mode == Rounding::up>::fma(a, b, c[i % 4]);
    }
  }
#endif
}

/// A warp's sums of 32 wide lines by 8 narrow ones, or by 32. Lane 4 g + t gives four terms of the
/// wide lines from 4 g on, and of the narrow ones from `Lines` g on.
template <int Lines, Rounding Mode>
class TensorTile {
 public:
  static constexpr int count = 8 * Lines;

  __device__ void add(const double (&wide)[4][4], const double (&narrow)[Lines][4]) {
#pragma unroll
    for (int band = 0; band < 2; ++band) {
      double x[8];
#pragma unroll
      for (int i = 0; i < 8; ++i) x[i] = wide[2 * band + i % 2][i / 2];
#pragma unroll
      for (int j = 0; j < Lines; ++j) multiply_add<Mode>(sums_[j][band], x, narrow[j]);
    }
  }

  /// A lane's sum i, and its lines.
  __device__ double operator[](int i) const { return sums_[i / 8][i / 4 % 2][i % 4]; }
  __device__ static int narrow_line(int i) { return (threadIdx.x % 4 * 2 + i % 2) * Lines + i / 8; }
  __device__ static int wide_line(int i) { return threadIdx.x % warp_size / 4 * 4 + i % 8 / 2; }

 private:
  double sums_[Lines][2][4]{};
};

}  // namespace truevec::detail::cuda
