#pragma once

// The main loops of direct tiles. A warp sums 32 lines of the wide factor by a few of the other. It
// reads both in place, without shared memory, and widens them in its registers. Lane 4 g + t reads
// the wide lines from 4 g on, and of every 16 terms the four from 4 t on.

#include "backends/cuda/matmul/plan.hpp"
#include "backends/cuda/primitives/block_merge.cuh"
#include "core/ops/formulas.hpp"

namespace truevec::detail::cuda {

/// Some neighbouring lines of a factor. Past its edge, any line will do.
template <class T, int Lines>
class Neighbours {
 public:
  __device__ Neighbours(const MatmulJob& product, std::int64_t batch, int side, std::int64_t first)
      : factor_(product.factor[side]) {
    first = ::min(first, factor_.lines - 1);
    data_ = product.line<T>(batch, side, first);
    last_ = static_cast<int>(::min(factor_.lines - first, std::int64_t{Lines})) - 1;
    const bool aligned = reinterpret_cast<std::uintptr_t>(data_) % alignof(Four) == 0;
    along_ = aligned && factor_.term_stride == 1 && factor_.line_stride % 4 == 0;
    across_ = aligned && factor_.line_stride == 1 && factor_.term_stride % 4 == 0 && last_ == 3;
  }

  /// Four terms from `first` on, and from each further sixteenth. Those from `end` on are zero.
  template <int Terms>
  __device__ void read(std::int64_t first, std::int64_t end, Compute<T> (&to)[Lines][Terms]) const {
    const auto term = [](int i) { return i / 4 * 16 + i % 4; };
    const auto line = [&](int i) { return ::min(i, last_) * factor_.line_stride; };
    const T* from = data_ + first * factor_.term_stride;
    const auto left = static_cast<int>(::min(end - first, std::int64_t{4 * Terms}));
    if (left > term(Terms - 1) && along_) {
#pragma unroll
      for (int i = 0; i < Lines * Terms; i += 4) {
        const Four four = *reinterpret_cast<const Four*>(from + line(i / Terms) + term(i % Terms));
#pragma unroll
        for (int j = 0; j < 4; ++j) to[i / Terms][i % Terms + j] = widen(four.element[j]);
      }
    } else if (Lines == 4 && left > term(Terms - 1) && across_) {
#pragma unroll
      for (int i = 0; i < Terms; ++i) {
        const Four four = *reinterpret_cast<const Four*>(from + term(i) * factor_.term_stride);
#pragma unroll
        for (int j = 0; j < Lines; ++j) to[j][i] = widen(four.element[j]);
      }
    } else {
#pragma unroll
      for (int i = 0; i < Terms; ++i) {
        const T* own = from + term(i) * factor_.term_stride;
#pragma unroll
        for (int j = 0; j < Lines; ++j) to[j][i] = widen(term(i) < left ? own[line(j)] : T{});
      }
    }
  }

 private:
  struct alignas(sizeof(T) == 2 ? 8 : 16) Four {
    T element[4];
  };

  const Factor& factor_;
  const T* data_;
  int last_;
  bool along_;
  bool across_;
};

/// c += x y, for 16 by 8 outputs of 16 terms, in the registers that `mma` names. PTX gives each
/// step the precision of a fused multiply-add in the rounding that is asked for.
template <bool Upward>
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
  if constexpr (Upward) {
    TRUEVEC_MMA("rp");
  } else {
    TRUEVEC_MMA("rm");
  }
#undef TRUEVEC_MMA
#else
  const int lane = threadIdx.x % warp_size;
#pragma unroll 1
  for (int t = 0; t < 4; ++t) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const double a = __shfl_sync(all_lanes, x[i / 2], t, 4);
      const double b = __shfl_sync(all_lanes, y[i / 4], (lane % 4 * 2 + i % 2) * 4 + t);
      c[i % 4] = Directed<Upward>::fma(a, b, c[i % 4]);
    }
  }
#endif
}

/// Products of narrow reals, which a double holds exactly. The FP64 tensor cores add them twice,
/// rounding down and up. An interval needs no survey, and follows each output's own magnitudes.
template <class T, DirectPlan::Sums Kind>
class TensorSums {
 public:
  using Element = T;
  using Terms = Products;
  using Sum = Interval;
  static constexpr DirectPlan::Sums kind = Kind;
  /// What a lane reads of the narrow factor.
  static constexpr int lines = DirectPlan::warp_lines(Kind) / 8;
  static constexpr int terms = DirectPlan::step_terms(Kind) / 4;
  __device__ static int first_line() { return threadIdx.x % warp_size / 4 * lines; }

  __device__ void add(const float (&wide)[4][terms], const float (&narrow)[lines][terms]) {
#pragma unroll
    for (int first = 0; first < terms; first += 4) {
      double x[2][8];
#pragma unroll
      for (int i = 0; i < 16; ++i) x[i / 8][i % 8] = wide[i / 8 * 2 + i % 2][first + i % 8 / 2];
#pragma unroll
      for (int j = 0; j < lines; ++j) {
        const float* own = narrow[j] + first;
        const double y[] = {own[0], own[1], own[2], own[3]};
#pragma unroll
        for (int band = 0; band < 2; ++band) {
          multiply_add<false>(lower_[band][j], x[band], y);
          multiply_add<true>(upper_[band][j], x[band], y);
        }
      }
    }
  }

  /// Calls `visit(narrow line, wide line, sum)` on this lane's share of the warp's sums.
  template <class Visit>
  __device__ void for_each(const Visit& visit) {
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int i = 0; i < 8 * lines; ++i) {
      const int band = i / 4 % 2;
      const int j = i / 8;
      visit((lane % 4 * 2 + i % 2) * lines + j, lane / 4 * 4 + i % 8 / 2,
            Interval{lower_[band][j][i % 4], upper_[band][j][i % 4]});
    }
  }

 private:
  double lower_[2][lines][4]{};
  double upper_[2][lines][4]{};
};

/// Any other formula, in an Interval or an Estimate.
template <class T, class Formula, class State>
class PlainSums {
 public:
  using Element = T;
  using Terms = Formula;
  using Sum = State;
  static constexpr DirectPlan::Sums kind = DirectPlan::Sums::plain;
  static constexpr int lines = 4;
  static constexpr int terms = 4;
  __device__ static int first_line() { return 0; }

  __device__ void add(const Compute<T> (&wide)[4][terms],
                      const Compute<T> (&narrow)[lines][terms]) {
#pragma unroll
    for (int i = 0; i < 64; ++i) {
      const double x = wide[i % 4][i / 16];
      const double y = narrow[i / 4 % 4][i / 16];
      if constexpr (std::is_same_v<Sum, Interval>) {
        Terms::bound(sums_[i % 16], x, y);
      } else {
        Terms::estimate(sums_[i % 16], x, y);
      }
    }
  }

  /// The four lanes of the same lines swap halves of their sums, twice, and so each ends with the
  /// totals of one narrow line.
  template <class Visit>
  __device__ void for_each(const Visit& visit) {
    const int lane = threadIdx.x % warp_size;
    swap_halves<8>((lane & 2) != 0);
    swap_halves<4>((lane & 1) != 0);
#pragma unroll
    for (int i = 0; i < 4; ++i) visit(lane % 4, lane / 4 * 4 + i, sums_[i]);
  }

 private:
  template <int Half>
  __device__ void swap_halves(bool keeps_upper) {
#pragma unroll
    for (int i = 0; i < Half; ++i) {
      auto kept = Words<Sum, double>::of(sums_[i]);
      auto given = Words<Sum, double>::of(sums_[i + Half]);
#pragma unroll
      for (int word = 0; word < kept.count; ++word) {
        const double low = kept.word[word];
        const double high = given.word[word];
        kept.word[word] = keeps_upper ? high : low;
        given.word[word] = __shfl_xor_sync(all_lanes, keeps_upper ? low : high, Half / 4);
      }
      sums_[i] = kept.state();
      sums_[i].merge(given.state());
    }
  }

  Sum sums_[16]{};
};

}  // namespace truevec::detail::cuda
