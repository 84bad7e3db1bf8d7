#pragma once

// The same sums as in careful_sums.cuh, at half the cost or less, for one chunk of terms. Their
// bounds come from the lines and are not exact. So `finish` gives up on a chunk with ties, zeros
// or sums far smaller than their lines, and the warp then sums carefully.

#include "backends/cuda/matmul/careful_sums.cuh"
#include "core/exact/chunk_bounds.hpp"

namespace truevec::detail::cuda {

/// Grows with the magnitude. Adding two is about the same as multiplying their numbers.
__device__ inline int size_bits(double value) { return __double2hiint(value) & INT32_MAX; }

/// Careful sums cost less than retrying a hundredth of the outputs.
__device__ inline bool few_lanes(bool risky) {
  return __popc(__ballot_sync(all_lanes, risky)) <= 8;
}

/// Not defined for sums that have no quick form.
template <class Careful>
class QuickSums;

template <class T, DirectPlan::Sums Kind>
class QuickSums<TensorSums<T, Kind>> {
  static constexpr int lines = TensorSums<T, Kind>::lines;

 public:
  /// Each element passes through this.
  __device__ double take(float value, int line, bool wide) {
    float& squares = wide ? wide_[line] : narrow_[line];
    squares = __fmaf_ru(value, value, squares);
    return value;
  }

  __device__ void add(const double (&wide)[4][4], const double (&narrow)[lines][4],
                      bool /*first*/) {
    sums_.add(wide, narrow);
  }

  /// For results of so many digits. Every lane must call it.
  template <class Visit>
  __device__ bool finish(int terms, int digits, const Visit& visit) {
    bool finite = true;
    const auto norm = [&](float squares) {
      squares = __fadd_ru(squares, from_lane_across(squares, 1));
      squares = __fadd_ru(squares, from_lane_across(squares, 2));
      finite &= squares < INFINITY;
      // The approximate root errs by a few parts in 2^23.
      float root;
      asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(squares));
      return root * (1 + 0x1p-16F);
    };
    double wide[4];
    double narrow[lines][2];
#pragma unroll
    for (int i = 0; i < 4; ++i) wide[i] = norm(wide_[i]) * chunk_error(terms);
#pragma unroll
    for (int j = 0; j < lines; ++j) {
      const float own = norm(narrow_[j]);
#pragma unroll
      for (int i = 0; i < 2; ++i)
        narrow[j][i] = __shfl_sync(all_lanes, own, (threadIdx.x % 4 * 2 + i) * 4);
    }

    // Its bound is a thirtieth of its last place, or it is so short that it may well end as a tie.
    const std::uint64_t beyond = ~std::uint64_t{0} >> (digits + 18);
    bool risky = false;
#pragma unroll
    for (int i = 0; i < sums_.count; ++i) {
      const int least = size_bits(wide[i % 8 / 2]) + (digits + 5 - 1023) * (1 << 20) +
                        size_bits(narrow[i / 8][i % 2]);
      // With a line of zeros, `least` is negative and the sum exact.
      risky |= least > 0 &
               (size_bits(sums_[i]) < least | (bit_cast<std::uint64_t>(sums_[i]) & beyond) == 0);
    }
    if (!few_lanes(risky) || !__all_sync(all_lanes, finite)) return false;
#pragma unroll
    for (int i = 0; i < sums_.count; ++i) {
      const double a = wide[i % 8 / 2];
      const double b = narrow[i / 8][i % 2];
      visit(sums_.narrow_line(i), sums_.wide_line(i),
            Interval{Down::fma(-a, b, sums_[i]), Up::fma(a, b, sums_[i])});
    }
    return true;
  }

 private:
  TensorTile<lines, Rounding::nearest> sums_;
  float wide_[4]{};
  float narrow_[lines]{};
};

/// The pivots are guessed from a chunk's first terms, and checked against all at its end.
template <>
class QuickSums<PlainSums<double, Products, Estimate>> {
  static_assert(most_chunk_terms == 4 * PivotedSum::most_terms);

 public:
  __device__ double take(double value, int line, bool wide) {
    int& greatest = greatest_[wide ? line : 4 + line];
    greatest = ::max(greatest, size_bits(value));
    return value;
  }

  __device__ void add(const double (&wide)[4][4], const double (&narrow)[4][4], bool first) {
    if (first) {
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        int size = ::max(greatest_[i], from_lane_across(greatest_[i], 1));
        size = ::max(size, from_lane_across(size, 2));
        limit_[i] = ::min(::max((size >> 20) + 5, 1023 - 450), 1023 + 490) << 20;
      }
#pragma unroll
      for (int i = 0; i < 16; ++i) sums_[i] = PivotedSum(pivot(i));
    }
#pragma unroll
    for (int i = 0; i < 64; ++i)
      sums_[i % 16].add_product(wide[i % 4][i / 16], narrow[i / 4 % 4][i / 16]);
  }

  template <class Visit>
  __device__ bool finish(int /*terms*/, int digits, const Visit& visit) {
    bool fits = true;
#pragma unroll
    for (int i = 0; i < 8; ++i) fits &= greatest_[i] < limit_[i];
    PlainSums<double, Products, Estimate> sums;
    bool risky = false;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      sums[i] = sums_[i].estimate(pivot(i));
      // A short tail is a sign of short terms, whose sums may well be ties.
      risky |= size_bits(sums[i].head) < size_bits(pivot(i)) + (digits + 5 - 94) * (1 << 20) |
               (__double2loint(sums_[i].tail()) == 0 & sums_[i].tail() != 0);
    }
    if (!few_lanes(risky) || !__all_sync(all_lanes, fits)) return false;
    sums.for_each(visit);
    return true;
  }

 private:
  __device__ double pivot(int i) const {
    return __hiloint2double(limit_[i % 4] + (8 - 1023) * (1 << 20) + limit_[4 + i / 4], 0);
  }

  PivotedSum sums_[16];
  /// Both by `size_bits`: of the wide lines, and then of the narrow ones.
  int greatest_[8]{};
  int limit_[8];
};

template <class Careful>
concept HasQuickSums = sizeof(QuickSums<Careful>) > 0;

}  // namespace truevec::detail::cuda
