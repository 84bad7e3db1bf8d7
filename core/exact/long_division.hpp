#pragma once

// Exact quotients of wide numbers, to as many bits as a rounding needs.

#include <cstdint>

#include "core/exact/rounding.hpp"

namespace truevec::detail {

/// The first 12 digits of a positive number, and whether more follow. Those are at least 353 bits,
/// so after divisors of 63 and 127 bits, more than the 128 of a Leading are left. What follows
/// cannot change a quotient, since floor((a + e) / d) is floor(a / d) for whole a and d and e in
/// [0, 1).
class Dividend {
 public:
  /// From carried digits, of which `top` is the highest that is not zero.
  TRUEVEC_PORTABLE Dividend(const std::int64_t* digits, int top, int first_place)
      : exponent_(32 * (first_place + top + 1 - count)) {
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < count; ++i)
      digit_[i] = i <= top ? static_cast<std::uint32_t>(digits[top - i]) : 0;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i <= top - count; ++i) inexact_ = inexact_ || digits[i] != 0;
  }

  /// By `divisor * 2^exponent`, where the divisor is from 1 to 2^127.
  TRUEVEC_PORTABLE void divide(Uint128 divisor, int exponent = 0) {
    for (; (divisor & 0xffff) == 0; divisor >>= 16) exponent += 16;
    for (; (divisor & 1) == 0; divisor >>= 1) ++exponent;
    exponent_ -= exponent;
    Uint128 rest = 0;
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < count && divisor > 1; ++i) {
      digit_[i] = divisor >> 32 == 0 ? short_step(rest, digit_[i], divisor)
                                     : long_step(rest, digit_[i], divisor);
    }
    inexact_ = inexact_ || rest != 0;
  }

  [[nodiscard]] TRUEVEC_PORTABLE Leading leading() const {
    int top = 0;
    while (digit_[top] == 0) ++top;
    Uint128 bits = 0;
    for (int i = 0; i < 4; ++i) bits = bits << 32 | digit_[top + i];
    int shift = 0;
    for (int step = 16; step > 0; step /= 2) {
      if (digit_[top] >> (32 - shift - step) == 0) shift += step;
    }
    const std::uint64_t next = std::uint64_t{digit_[top + 4]} << shift;
    bool inexact = inexact_ || (next & 0xffffffff) != 0;
    for (int i = top + 5; i < count; ++i) inexact = inexact || digit_[i] != 0;
    return {bits << shift | next >> 32, exponent_ + 32 * (count - 4 - top) - shift, inexact};
  }

 private:
  static constexpr int count = 12;

  TRUEVEC_PORTABLE static std::uint32_t short_step(Uint128& rest, std::uint32_t digit,
                                                   Uint128 divisor) {
    const std::uint64_t both = static_cast<std::uint64_t>(rest) << 32 | digit;
    const std::uint64_t result = both / static_cast<std::uint64_t>(divisor);
    rest = both - result * static_cast<std::uint64_t>(divisor);
    return static_cast<std::uint32_t>(result);
  }

  TRUEVEC_PORTABLE static std::uint32_t long_step(Uint128& rest, std::uint32_t digit,
                                                  Uint128 divisor) {
    std::uint32_t result = 0;
    TRUEVEC_NO_UNROLL
    for (int bit = 31; bit >= 0; --bit) {
      rest = rest << 1 | (digit >> bit & 1);
      const bool fits = rest >= divisor;
      if (fits) rest -= divisor;
      result = result << 1 | (fits ? 1 : 0);
    }
    return result;
  }

  /// The highest first.
  std::uint32_t digit_[count];
  /// Of the last digit's unit.
  int exponent_;
  bool inexact_ = false;
};

}  // namespace truevec::detail
