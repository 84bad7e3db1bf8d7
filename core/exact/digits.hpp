#pragma once

// Doubles and their products as exact fixed-point numbers in base 2^32.

#include <cstdint>

#include "core/ops/arithmetic.hpp"

namespace truevec::detail {

using Uint128 = __uint128_t;

/// Of a number that is not zero.
TRUEVEC_PORTABLE int highest_bit(Uint128 bits) {
  const auto high = static_cast<std::uint64_t>(bits >> 64);
  const auto word = high != 0 ? high : static_cast<std::uint64_t>(bits);
#ifdef __CUDA_ARCH__
  return (high != 0 ? 127 : 63) - __clzll(word);
#else
  return (high != 0 ? 127 : 63) - __builtin_clzll(word);
#endif
}

/// A magnitude whose digit i counts 2^(32 * (place + i)).
template <int Count>
struct Digits {
  int place;
  bool negative;
  std::uint32_t digit[Count];
};

/// A finite double as significand * 2^exponent.
struct Unpacked {
  std::uint64_t significand;
  int exponent;
  bool negative;

  TRUEVEC_PORTABLE explicit Unpacked(double value) {
    const auto bits = bit_cast<std::uint64_t>(value);
    const int field = static_cast<int>(bits >> 52 & 0x7ff);
    significand = bits << 12 >> 12 | std::uint64_t{field != 0} << 52;
    exponent = (field != 0 ? field : 1) - 1075;
    negative = bits >> 63 != 0;
  }
};

/// `magnitude * 2^exponent`, where the magnitude fits in `Count - 1` digits.
template <int Count>
TRUEVEC_PORTABLE Digits<Count> align_digits(Uint128 magnitude, int exponent, bool negative) {
  Digits<Count> digits{exponent >> 5, negative, {}};
  std::uint32_t below = 0;
  TRUEVEC_UNROLL
  for (int i = 0; i < Count; ++i, magnitude >>= 32) {
    const auto word = static_cast<std::uint32_t>(magnitude);
    digits.digit[i] = (std::uint64_t{word} << 32 | below) << (exponent & 31) >> 32;
    below = word;
  }
  return digits;
}

/// Gives a finite value to `sink.add(Digits)`.
template <class Sink>
TRUEVEC_PORTABLE void add_value(Sink& sink, double value) {
  const Unpacked v(value);
  if (v.significand != 0) sink.add(align_digits<3>(v.significand, v.exponent, v.negative));
}

/// Gives `factor * a * b` to the sink, for finite values of type `T` and a factor of 1 or 2 with
/// either sign.
template <class T, class Sink>
TRUEVEC_PORTABLE void add_product(Sink& sink, double a, double b, int factor) {
  if constexpr (Format<T>::has_exact_products) {
    add_value(sink, factor * a * b);
  } else {
    const Unpacked x(a);
    const Unpacked y(b);
    sink.add(align_digits<5>(Uint128{x.significand} * y.significand,
                             x.exponent + y.exponent + (factor % 2 == 0 ? 1 : 0),
                             (x.negative != y.negative) != (factor < 0)));
  }
}

}  // namespace truevec::detail
