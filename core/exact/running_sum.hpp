#pragma once

// An exact sum of values that can be rounded after every term, at a cost that does not grow with
// its width.

#include <cstdint>
#include <type_traits>

#include "core/exact/rounding.hpp"

namespace truevec::detail {

/// For up to 2^63 finite terms in the range of `Range`, which is `float` or `double`.
///
/// Digits have 32 bits and a sign of their own. Those below any digit add up to less than one unit
/// of it, so the highest that is not zero has the sign of the sum, and a carry seldom goes far.
template <class Range>
class RunningSum {
  using F = Format<Range>;

 public:
  /// Two below that of the least term, as `Unpacked` writes it out, so that a head is all there.
  static constexpr int first_place = ((F::min_exponent - F::digits + 1 - 52) >> 5) - 2;
  /// The last holds 2^(max_exponent + 64), and a carry.
  static constexpr int digits = ((F::max_exponent + 64) >> 5) + 2 - first_place;

  /// The digits live at `room`, `stride` apart. They start as the sum of `start(i)` units of each
  /// digit i, which must be below 2^62.
  template <class Start>
  TRUEVEC_PORTABLE RunningSum(std::int32_t* room, int stride, const Start& start)
      : room_(room), stride_(stride) {
    std::int64_t carried = 0;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < digits; ++i) carried = change(i, 0, carried + start(i));
  }

  TRUEVEC_PORTABLE void add(const Digits<3>& term) {
    int at = term.place - first_place;
    std::int64_t carried = 0;
    TRUEVEC_UNROLL
    for (const std::int64_t units : term.digit) {
      carried = change(at, digit(at), carried + (term.negative ? -units : units));
      ++at;
    }
    for (; carried != 0; ++at) carried = change(at, digit(at), carried);
  }

  [[nodiscard]] TRUEVEC_PORTABLE std::int32_t digit(int i) const { return room_[i * stride_]; }
  [[nodiscard]] TRUEVEC_PORTABLE bool is_zero() const { return used_ == 0; }
  /// Of a sum that is not zero.
  [[nodiscard]] TRUEVEC_PORTABLE bool is_negative() const { return digit(highest_bit(used_)) < 0; }

  /// Of the magnitude of a sum that is not zero. The top three digits make a head of at least
  /// 2^62, which is more than any rounding needs. Of the rest only the sign matters.
  [[nodiscard]] TRUEVEC_PORTABLE Leading leading() const {
    const int last = highest_bit(used_) - 2;
    const Mask rest = used_ & ((Mask{1} << last) - 1);
    const bool negative = is_negative();
    Uint128 head = 0;
    TRUEVEC_UNROLL
    for (int i = 2; i >= 0; --i) head = (head << 32) + static_cast<Uint128>(digit(last + i));
    if (negative) head = -head;
    if (rest != 0 && (digit(highest_bit(rest)) < 0) != negative) --head;
    const int shift = 127 - highest_bit(head);
    return {head << shift, 32 * (first_place + last) - shift, rest != 0};
  }

 private:
  using Mask = std::conditional_t<digits <= 64, std::uint64_t, Uint128>;

  /// Adds to digit `i`, which is `old`, and returns what is carried to the next.
  TRUEVEC_PORTABLE std::int64_t change(int i, std::int32_t old, std::int64_t units) {
    const auto kept = static_cast<std::int32_t>(old + units);
    room_[i * stride_] = kept;
    // nvcc 13.0 turns `~(Mask{1} << i)` into a rotation of 128 bits, which it gets wrong.
    used_ ^= Mask{(old == 0) != (kept == 0)} << i;
    return (old + units - kept) >> 32;
  }

  std::int32_t* room_;
  int stride_;
  /// Bit i is set unless digit i is zero.
  Mask used_ = 0;
};

}  // namespace truevec::detail
