#pragma once

// Error-free and outward-rounded arithmetic on doubles.

#include <cmath>
#include <cstdint>

#include "core/ops/arithmetic.hpp"

namespace truevec::detail {

struct Split {
  double rounded;
  double error;
};

/// From -1022 to 1023.
TRUEVEC_PORTABLE double power_of_two(int exponent) {
  return bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

/// Knuth's TwoSum: the parts add up to exactly a + b, or one of them is not finite.
TRUEVEC_PORTABLE Split two_sum(double a, double b) {
  const double sum = add_alone(a, b);
  const double b_part = add_alone(sum, -a);
  return {sum, add_alone(a, -(sum - b_part)) + add_alone(b, -b_part)};
}

/// a + b rounded to odd: if it is inexact, to the neighbour whose last bit is set. Rounding that to
/// a type of at most 51 digits gives what rounding a + b would (Boldo and Melquiond).
TRUEVEC_PORTABLE double add_to_odd(double a, double b) {
  const Split sum = two_sum(a, b);
  const auto bits = bit_cast<std::uint64_t>(sum.rounded);
  const std::uint64_t too_far = (bits ^ bit_cast<std::uint64_t>(sum.error)) >> 63;
  // No branch, so that loops vectorise.
  const std::uint64_t inexact = std::fabs(sum.error) > 0 ? 1 : 0;
  return bit_cast<double>((bits - (too_far & inexact)) | inexact);
}

/// Arithmetic whose result is never below (`Up`) or never above the true one, unless it is not
/// finite. Steps that need no rounding get none. A CUDA device has an instruction for each.
template <bool Up>
struct Directed {
#ifdef __CUDA_ARCH__
  __device__ static double add(double a, double b) {
    return Up ? __dadd_ru(a, b) : __dadd_rd(a, b);
  }
  __device__ static double fma(double a, double b, double c) {
    return Up ? __fma_ru(a, b, c) : __fma_rd(a, b, c);
  }
#else
  TRUEVEC_PORTABLE static double add(double a, double b) { return outward(two_sum(a, b)); }

  TRUEVEC_PORTABLE static double fma(double a, double b, double c) {
    const double product = a * b;
    const double bound = add(add(c, product), std::fma(a, b, -product));
    // The error of so small a product may itself have been rounded.
    const bool tiny = std::fabs(product) < 0x1p-960 && a != 0 && b != 0;
    return tiny ? add(bound, Up ? 0x1p-1074 : -0x1p-1074) : bound;
  }

 private:
  TRUEVEC_PORTABLE static double outward(Split split) {
    if (!is_finite(split.error)) return split.error;
    if (Up ? split.error <= 0 : split.error >= 0) return split.rounded;
    const std::int64_t step = (split.rounded > 0) == Up ? 1 : -1;
    return bit_cast<double>(bit_cast<std::int64_t>(split.rounded) + step);
  }
#endif
};

using Down = Directed<false>;
using Up = Directed<true>;

/// Bounds on a sum.
struct Interval {
  double lower;
  double upper;

  TRUEVEC_PORTABLE void add(Interval other) {
    lower = Down::add(lower, other.lower);
    upper = Up::add(upper, other.upper);
  }
  TRUEVEC_PORTABLE void add(double value) { add({value, value}); }
  TRUEVEC_PORTABLE void merge(const Interval& other) { add(other); }

  TRUEVEC_PORTABLE void add_product(double a, double b) {
    lower = Down::fma(a, b, lower);
    upper = Up::fma(a, b, upper);
  }

  [[nodiscard]] TRUEVEC_PORTABLE bool is_point() const { return lower == upper; }
};

}  // namespace truevec::detail
