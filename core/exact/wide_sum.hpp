#pragma once

// A fixed-point number wide enough to add 2^64 terms of any size without rounding.

#include <cstdint>

#include "core/exact/rounding.hpp"
#include "core/ops/reducer.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec::detail {

/// The exact sum behind a `Result`, which is `float` or `double`. All-zero bytes are zero.
///
/// Each digit is 32 bits in a 64-bit word, so carries can wait: call `carry()` at least once in
/// every 2^30 additions.
template <class Result>
struct WideSum {
  /// Room for `Digits` that end in zeros.
  static constexpr int spare = Format<Result>::has_exact_products ? 1 : 0;
  /// The first place holds the last bit of the least product, as `Unpacked` writes it out: a
  /// product that is a double has 52 more places, which are zeros.
  static constexpr int first_place =
      (2 * (Format<Result>::min_exponent - Format<Result>::digits + 1) -
       (Format<Result>::has_exact_products ? 52 : 0)) >>
      5;
  /// A squared difference is below 2^(2 max_exponent + 4). The last place is that of 2^64 times it.
  static constexpr int digits =
      ((2 * Format<Result>::max_exponent + 4 + 64) >> 5) + 1 - first_place + spare;
  /// After the digits come three words that are not zero once such a term was seen.
  enum Flag { nan = digits, plus_infinity, minus_infinity, size };

  std::int64_t word[size];

  TRUEVEC_PORTABLE static Flag flag_for(double non_finite) {
    return non_finite > 0 ? plus_infinity : non_finite < 0 ? minus_infinity : nan;
  }

  template <int Count>
  TRUEVEC_PORTABLE void add(const Digits<Count>& term) {
    std::int64_t* at = word + (term.place - first_place);
    const std::int64_t sign = term.negative ? -1 : 1;
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) at[i] += sign * term.digit[i];
  }

  TRUEVEC_PORTABLE void add_non_finite(double term) { word[flag_for(term)] = 1; }

  /// The sum of the terms that are not finite; 0 if there are none.
  [[nodiscard]] TRUEVEC_PORTABLE double non_finite_sum() const {
    using F = Format<double>;
    const bool above = word[plus_infinity] != 0;
    const bool below = word[minus_infinity] != 0;
    return bit_cast<double>(word[nan] != 0 || (above && below) ? F::quiet_nan
                            : above                            ? F::infinity
                            : below                            ? F::sign | F::infinity
                                                               : 0);
  }

  TRUEVEC_PORTABLE void merge(const WideSum& other) {
    for (int i = 0; i < digits; ++i) word[i] += other.word[i];
    for (int i = digits; i < size; ++i) word[i] = (word[i] | other.word[i]) != 0 ? 1 : 0;
    carry();
  }

  /// Multiplies by `sign` and brings every digit but the last into [0, 2^32).
  TRUEVEC_PORTABLE void carry(std::int64_t sign = 1) {
    std::int64_t carried = 0;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < digits - 1; ++i) {
      carried += sign * word[i];
      word[i] = carried & 0xffffffff;
      carried >>= 32;
    }
    word[digits - 1] = sign * word[digits - 1] + carried;
  }

  /// The sum is spent afterwards.
  TRUEVEC_PORTABLE void write(Output out) {
    carry();
    if (out.form == Form::partial) {
      TRUEVEC_UNROLL_PARTLY
      for (int i = 0; i < size; ++i) static_cast<WideSum*>(out.data)->word[i] = word[i];
    } else {
      *static_cast<Result*>(out.data) = bit_cast<Result>(round(out.finish == Finish::root));
    }
  }

 private:
  TRUEVEC_PORTABLE Bits<Result> round(bool root) {
    using F = Format<Result>;
    const bool above = word[plus_infinity] != 0;
    const bool below = word[minus_infinity] != 0;
    const bool negative = above || below ? below : word[digits - 1] < 0;
    if (word[nan] != 0 || (above && below) || (root && negative)) return F::quiet_nan;
    const Bits<Result> sign = negative ? F::sign : 0;
    if (above || below) return sign | F::infinity;

    if (negative) carry(-1);
    int top = -1;
    int bottom = digits;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < digits; ++i) {
      top = word[i] != 0 ? i : top;
      bottom = word[i] != 0 && i < bottom ? i : bottom;
    }
    if (top < 0) return 0;
    const Leading number = leading(top, bottom);
    return sign | round_to_nearest<Result>(root ? square_root(number) : number);
  }

  /// From the highest and lowest digits that are not zero.
  [[nodiscard]] TRUEVEC_PORTABLE Leading leading(int top, int bottom) const {
    Uint128 bits = 0;
    for (int i = top; i > top - 4; --i) bits = bits << 32 | digit(i);
    int shift = 0;
    for (int step = 16; step > 0; step /= 2) {
      if (digit(top) >> (32 - shift - step) == 0) shift += step;
    }
    const std::uint64_t next = digit(top - 4) << shift;
    return {bits << shift | next >> 32, 32 * (first_place + top - 3) - shift,
            bottom < top - 4 || (next & 0xffffffff) != 0};
  }

  [[nodiscard]] TRUEVEC_PORTABLE std::uint64_t digit(int index) const {
    return index >= 0 ? word[index] : 0;
  }
};

// Accumulators are stored in this form.
static_assert(WideSum<float>::first_place == RealAccumulation<float>::first_place &&
              WideSum<float>::digits == RealAccumulation<float>::digits);
static_assert(WideSum<double>::first_place == RealAccumulation<double>::first_place &&
              WideSum<double>::digits == RealAccumulation<double>::digits);

}  // namespace truevec::detail
