#pragma once

// The sums of one warp of a direct tile: 32 lines of the wide factor by a few of the other. These
// keep bounds that follow each output's own magnitudes, as a reduction does, and so suit any data.
// Of every 16 terms, lane 4 g + t adds the four from 4 t on, of the wide lines from 4 g on.

#include "backends/cuda/matmul/fp64_mma.cuh"
#include "backends/cuda/matmul/plan.hpp"
#include "core/ops/formulas.hpp"

namespace truevec::detail::cuda {

/// Products of narrow reals, which a double holds exactly. The FP64 tensor cores add them twice,
/// rounding down and up.
template <class T, DirectPlan::Sums Kind>
class TensorSums {
 public:
  using Element = T;
  using Terms = Products;
  using Sum = Interval;
  static constexpr DirectPlan::Sums kind = Kind;
  /// Of the narrow factor, for each lane.
  static constexpr int lines = DirectPlan::warp_lines(Kind) / 8;

  __device__ void add(const double (&wide)[4][4], const double (&narrow)[lines][4]) {
    lower_.add(wide, narrow);
    upper_.add(wide, narrow);
  }

  /// Calls `visit(narrow line, wide line, sum)` on this lane's share of the warp's sums.
  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < lower_.count; ++i)
      visit(lower_.narrow_line(i), lower_.wide_line(i), Interval{lower_[i], upper_[i]});
  }

 private:
  TensorTile<lines, Rounding::down> lower_;
  TensorTile<lines, Rounding::up> upper_;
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

  __device__ void add(const double (&wide)[4][4], const double (&narrow)[lines][4]) {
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

  /// Sum 4 i + j is of narrow line i and wide line j.
  __device__ Sum& operator[](int number) { return sums_[number]; }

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
