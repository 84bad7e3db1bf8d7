#pragma once

// Products and quotients of wide sums, for the statistics that divide one by another. They work in
// the words of the sums, where a digit of 32 bits has 64, so they need no memory of their own.

#include <cstdint>

#include "core/exact/rounding.hpp"

namespace truevec::detail {

/// A positive number, whose limb i counts 2^(exponent + 64 i). The last is not zero.
class Limbs {
 public:
  /// Packs carried digits in place. `top` is the highest that is not zero.
  TRUEVEC_PORTABLE Limbs(std::int64_t* digits, int top, int first_place)
      : limb_(reinterpret_cast<std::uint64_t*>(digits)) {
    int bottom = 0;
    while (digits[bottom] == 0) ++bottom;
    exponent_ = 32 * (first_place + bottom);
    TRUEVEC_NO_UNROLL
    for (int i = bottom; i <= top; i += 2)
      limb_[size_++] = limb_[i] | (i < top ? limb_[i + 1] << 32 : 0);
  }

  /// The product, which lies in `room`.
  TRUEVEC_PORTABLE Limbs(const Limbs& a, const Limbs& b, std::int64_t* room)
      : limb_(reinterpret_cast<std::uint64_t*>(room)),
        size_(a.size_ + b.size_),
        exponent_(a.exponent_ + b.exponent_) {
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < a.size_; ++i) {
      Uint128 sum = 0;
      TRUEVEC_NO_UNROLL
      for (int j = 0; j < b.size_; ++j, sum >>= 64) {
        sum += Uint128{a.limb_[i]} * b.limb_[j] + (i > 0 ? limb_[i + j] : 0);
        limb_[i + j] = static_cast<std::uint64_t>(sum);
      }
      limb_[i + b.size_] = static_cast<std::uint64_t>(sum);
    }
    if (limb_[size_ - 1] == 0) --size_;
  }

  /// The quotient, bit by bit. Both numbers are spent, and need room for one limb more than the
  /// longer has.
  TRUEVEC_PORTABLE Leading over(Limbs divisor) {
    const int size = (size_ > divisor.size_ ? size_ : divisor.size_) + 1;
    shift_left(64 * (size - size_) - 1 - highest_bit(limb_[size_ - 1]), size);
    divisor.shift_left(
        64 * (size - divisor.size_) - 1 - highest_bit(divisor.limb_[divisor.size_ - 1]), size);

    Uint128 bits = 0;
    TRUEVEC_NO_UNROLL
    for (; bits >> 127 == 0; shift_left(1, size)) bits = bits << 1 | (take_away(divisor) ? 1 : 0);
    bool inexact = false;
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < size; ++i) inexact = inexact || limb_[i] != 0;
    return {bits, exponent_ + 1 - divisor.exponent_, inexact};
  }

 private:
  /// The same number, in `size` limbs with a lower exponent.
  TRUEVEC_PORTABLE void shift_left(int bits, int size) {
    const auto old = [&](int i) { return i >= 0 && i < size_ ? limb_[i] : 0; };
    TRUEVEC_NO_UNROLL
    for (int i = size - 1; i >= 0; --i) {
      const int from = i - bits / 64;
      limb_[i] = old(from) << bits % 64 | old(from - 1) >> 1 >> (63 - bits % 64);
    }
    size_ = size;
    exponent_ -= bits;
  }

  /// Subtracts as many limbs, unless that would leave less than zero.
  TRUEVEC_PORTABLE bool take_away(const Limbs& other) {
    int top = size_ - 1;
    while (top > 0 && limb_[top] == other.limb_[top]) --top;
    if (limb_[top] < other.limb_[top]) return false;
    std::uint64_t borrow = 0;
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < size_; ++i) {
      const Uint128 rest = Uint128{limb_[i]} - other.limb_[i] - borrow;
      limb_[i] = static_cast<std::uint64_t>(rest);
      borrow = static_cast<std::uint64_t>(rest >> 127);
    }
    return true;
  }

  std::uint64_t* limb_;
  int size_ = 0;
  int exponent_ = 0;
};

}  // namespace truevec::detail
