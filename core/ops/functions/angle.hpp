#pragma once

// The reduction of an argument of sin, cos or tan.

#include "core/ops/functions/polynomials.hpp"

namespace truevec::detail::functions {

/// A float that is not negative, as r + k pi / 2. k is `Offset` more than a multiple of `Step`, and
/// |r| is at most about `Step` pi / 4.
template <int Step, int Offset = 0>
struct Angle {
  double r;
  /// Its last bit is that of (k - Offset) / Step.
  std::uint64_t steps;

  /// For x below 2^30, and else r is NaN. The two parts of pi leave an error below 2^-78.
  TRUEVEC_PORTABLE static Angle quick(double x) {
    constexpr double per_radian = 1 / (half_pi * Step);
    const double shifted = Offset == 0 ? std::fma(x, per_radian, shifter)
                                       : std::fma(x, per_radian, -1.0 * Offset / Step) + shifter;
    const double k = Offset == 0 ? shifted - shifter : shifted - shifter + 1.0 * Offset / Step;
    const double r = std::fma(-k, half_pi_rest * Step, std::fma(-k, half_pi * Step, x));
    return {select(x < 0x1p30, r, not_a_number), bits(shifted)};
  }

  /// For the others, by Payne and Hanek's method: only the fraction of x / (2 pi) matters, and 128
  /// bits of 1 / (2 pi) give that to 2^-104.
  TRUEVEC_PORTABLE static Angle careful(double x) {
    if (!is_finite(x)) return {not_a_number, 0};
    const int exponent = static_cast<int>(bits(x) >> 52) - 1023 - 23;
    const std::uint64_t significand = (bits(x) << 11 >> 40) | 1 << 23;
    const __uint128_t window = inverse_turn_high << exponent | inverse_turn_low >> (128 - exponent);
    constexpr __uint128_t quarter = __uint128_t{1} << 126;
    const __uint128_t turn = significand * window - Offset * quarter;
    const __uint128_t steps = (turn + quarter * Step / 2) / (quarter * Step);
    const auto left = static_cast<__int128_t>(turn - steps * quarter * Step);
    // In quarter turns, as two exact doubles.
    const double high = static_cast<double>(static_cast<std::int64_t>(left >> 76)) * 0x1p-50;
    const double low =
        static_cast<double>(static_cast<std::uint64_t>(left >> 24) << 12 >> 12) * 0x1p-102;
    return {std::fma(high, half_pi, std::fma(high, half_pi_rest, low * half_pi)),
            static_cast<std::uint64_t>(steps)};
  }
};

}  // namespace truevec::detail::functions
