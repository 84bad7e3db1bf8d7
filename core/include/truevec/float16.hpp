#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "truevec/detail/portable.hpp"

namespace truevec {
namespace detail {

/// A 16-bit binary floating-point number: a storage type that computes in `float`.
/// Conversions give the same bits under any compiler flags and floating-point mode.
template <int FractionBits>
class ShortFloat {
 public:
  ShortFloat() = default;

  /// Rounds to nearest, ties to even. A value too large gives infinity.
  TRUEVEC_PORTABLE constexpr explicit ShortFloat(float value)
      : bits_(narrow<23, 127>(bit_cast<std::uint32_t>(value))) {}
  TRUEVEC_PORTABLE constexpr explicit ShortFloat(double value)
      : bits_(narrow<52, 1023>(bit_cast<std::uint64_t>(value))) {}
  /// By way of `double`, so rounded once up to 2^53.
  TRUEVEC_PORTABLE constexpr explicit ShortFloat(std::integral auto value)
      : ShortFloat(static_cast<double>(value)) {}

  /// Exact.
  TRUEVEC_PORTABLE constexpr operator float() const {
    const std::uint32_t bits = bits_;
    if constexpr (bias == 127) {
      return bit_cast<float>(bits << 16);
    } else {
      const std::uint32_t magnitude = bits & 0x7fffU;
      const std::uint32_t shifted = magnitude << (23 - FractionBits);
      const std::uint32_t large =
          magnitude >= infinity ? shifted | 0x7f800000U : shifted + ((127U - bias) << 23);
      const auto small = bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) /
                                                 (1 << (bias - 1 + FractionBits)));
      // A mask, because compilers do not vectorise a branch round floating-point arithmetic.
      const std::uint32_t subnormal = (static_cast<int>(magnitude) - (1 << FractionBits)) >> 31;
      return bit_cast<float>((bits & 0x8000U) << 16 | (small & subnormal) | (large & ~subnormal));
    }
  }

  [[nodiscard]] TRUEVEC_PORTABLE static constexpr ShortFloat from_bits(std::uint16_t bits) {
    ShortFloat value{};
    value.bits_ = bits;
    return value;
  }
  [[nodiscard]] TRUEVEC_PORTABLE constexpr std::uint16_t bits() const { return bits_; }

 private:
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr std::uint32_t infinity = 0x7fffU >> FractionBits << FractionBits;

  template <int WideFraction, int WideBias, class Bits>
  TRUEVEC_PORTABLE static constexpr std::uint16_t narrow(Bits wide) {
    constexpr int width = 8 * sizeof(Bits);
    constexpr Bits wide_infinity = Bits{2 * WideBias + 1} << WideFraction;
    constexpr int lowest_normal = WideBias - bias + 1;
    const Bits magnitude = wide << 1 >> 1;
    const int field = static_cast<int>(magnitude >> WideFraction);
    const int exponent = field > 0 ? field : 1;

    // Below the normal range the exponent stops falling and more fraction bits are dropped.
    const int kept = exponent < lowest_normal ? exponent : lowest_normal;
    const Bits rebiased = magnitude - (static_cast<Bits>(kept - 1) << WideFraction);
    const int wanted = WideFraction - FractionBits + lowest_normal - kept;
    const int shift = wanted < width - 1 ? wanted : width - 1;
    const Bits below_half = ~Bits{0} >> (width + 1 - shift);
    const Bits rounded = (rebiased + below_half + (rebiased >> shift & 1)) >> shift;

    const Bits number = rounded < infinity ? rounded : infinity;
    const Bits result = magnitude > wide_infinity ? infinity | 1U << (FractionBits - 1) : number;
    return static_cast<std::uint16_t>(result | wide >> (width - 1) << 15);
  }

  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE 754 binary16, laid out as CUDA's `__half` and NumPy's `float16`.
using float16 = detail::ShortFloat<10>;
/// The upper half of a `float`, laid out as CUDA's `__nv_bfloat16`.
using bfloat16 = detail::ShortFloat<7>;

}  // namespace truevec

template <int FractionBits>
class std::numeric_limits<truevec::detail::ShortFloat<FractionBits>>
    : public std::numeric_limits<float> {
  using T = truevec::detail::ShortFloat<FractionBits>;
  static constexpr int unit = 1 << FractionBits;
  static constexpr int infinite = 0x8000 - unit;

 public:
  static constexpr bool is_iec559 = FractionBits == 10;
  static constexpr int digits = FractionBits + 1;
  static constexpr int digits10 = FractionBits * 301 / 1000;
  static constexpr int max_digits10 = digits * 301 / 1000 + 2;
  static constexpr int max_exponent = 1 << (14 - FractionBits);
  static constexpr int min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = max_exponent * 301 / 1000;
  static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000;

  static constexpr T min() noexcept { return T::from_bits(unit); }
  static constexpr T max() noexcept { return T::from_bits(infinite - 1); }
  static constexpr T lowest() noexcept { return T::from_bits(0x8000 + infinite - 1); }
  static constexpr T epsilon() noexcept { return T(1.0 / unit); }
  static constexpr T round_error() noexcept { return T(0.5); }
  static constexpr T denorm_min() noexcept { return T::from_bits(1); }
  static constexpr T infinity() noexcept { return T::from_bits(infinite); }
  static constexpr T quiet_NaN() noexcept { return T::from_bits(infinite + unit / 2); }
  static constexpr T signaling_NaN() noexcept { return T::from_bits(infinite + unit / 4); }
};
