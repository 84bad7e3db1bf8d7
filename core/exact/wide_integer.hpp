#pragma once

// Exact sums of integers. A term is below 2^128, so 2^62 of them fit in 192 bits with a sign.

#include <cstdint>
#include <type_traits>

#include "core/exact/rounding.hpp"

namespace truevec::detail {

/// The sum of up to 2^28 terms that are made of 64-bit parts, as low + 2^32 high. It needs no
/// carries, so loops over it vectorise. Each term changes a word by less than 2^35.
struct ShortSum {
  std::int64_t low;
  std::int64_t high;

  template <class T>
  TRUEVEC_PORTABLE void add(T value, int factor = 1) {
    if constexpr (sizeof(T) < 8) {
      low += factor * std::int64_t{value};
    } else {
      low += factor * static_cast<std::int64_t>(value & 0xffffffff);
      high += factor * static_cast<std::int64_t>(value >> 32);
    }
  }

  template <class T>
  TRUEVEC_PORTABLE void add(T a, T b, int factor) {
    static_assert(sizeof(T) == 4);
    add(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{a} * b, factor);
  }
};

/// In two's complement, the least word first.
struct WideInteger {
  std::uint64_t word[3];

  TRUEVEC_PORTABLE void add(const WideInteger& other) { add_words(other.low(), other.word[2]); }
  TRUEVEC_PORTABLE void add(__int128_t value) {
    add_words(value, value < 0 ? ~std::uint64_t{0} : 0);
  }
  TRUEVEC_PORTABLE void add(ShortSum sum) { add(sum.low + __int128_t{sum.high} * 0x100000000); }

  /// For a factor of 1 or 2, with either sign.
  template <class T>
  TRUEVEC_PORTABLE void add(T a, T b, int factor) {
    WideInteger term{};
    if constexpr (std::is_signed_v<T>) {
      term.add(__int128_t{a} * b);
    } else {
      term.add_words(Uint128{a} * b, 0);
    }
    if (factor % 2 == 0) term.add(term);
    add(factor < 0 ? term.negated() : term);
  }

  [[nodiscard]] TRUEVEC_PORTABLE bool is_negative() const { return word[2] >> 63 != 0; }

  /// Whether a signed integer of up to 64 bits holds it.
  [[nodiscard]] TRUEVEC_PORTABLE bool fits(int bits) const {
    const auto sign = static_cast<std::uint64_t>(static_cast<std::int64_t>(word[0]) >> (bits - 1));
    return sign + 1 <= 1 && word[1] == sign && word[2] == sign;
  }

  [[nodiscard]] TRUEVEC_PORTABLE Digits<6> digits() const {
    const WideInteger magnitude = is_negative() ? negated() : *this;
    Digits<6> all{0, is_negative(), {}};
    TRUEVEC_UNROLL
    for (int i = 0; i < 6; ++i)
      all.digit[i] = static_cast<std::uint32_t>(magnitude.word[i / 2] >> i % 2 * 32);
    return all;
  }

  /// The bits of the nearest real of this type.
  [[nodiscard]] TRUEVEC_PORTABLE std::uint64_t round(Type type) const {
    const WideInteger magnitude = is_negative() ? negated() : *this;
    const bool long_one = magnitude.word[2] != 0;
    // At least 65 bits are more than any rounding needs.
    const Uint128 head =
        long_one ? Uint128{magnitude.word[2]} << 64 | magnitude.word[1] : magnitude.low();
    if (head == 0) return 0;
    const int shift = 127 - highest_bit(head);
    return nearest_bits(
        type, {head << shift, (long_one ? 64 : 0) - shift, long_one && magnitude.word[0] != 0},
        is_negative());
  }

  [[nodiscard]] TRUEVEC_PORTABLE WideInteger negated() const {
    WideInteger result{{~word[0], ~word[1], ~word[2]}};
    result.add(1);
    return result;
  }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE Uint128 low() const { return Uint128{word[1]} << 64 | word[0]; }

  TRUEVEC_PORTABLE void add_words(Uint128 more, std::uint64_t top) {
    const Uint128 sum = low() + more;
    word[2] += top + (sum < more ? 1 : 0);
    word[0] = static_cast<std::uint64_t>(sum);
    word[1] = static_cast<std::uint64_t>(sum >> 64);
  }
};

}  // namespace truevec::detail
