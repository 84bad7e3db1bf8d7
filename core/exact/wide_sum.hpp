#pragma once

// A fixed-point number wide enough to add 2^64 terms of any size without rounding, and its one
// rounding.

#include <cstdint>

#include "core/exact/long_division.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec::detail {

/// The state of an Accumulator, for terms in the range of `Range`, which is `float` or `double`.
/// All-zero bytes are zero.
///
/// Each digit is 32 bits in a 64-bit word, so carries can wait: call `carry()` at least once in
/// every 2^30 additions of Digits.
template <class Range>
struct WideSum : RealAccumulation<Range> {
  using Base = RealAccumulation<Range>;
  using Base::carry, Base::digits, Base::first_place, Base::word;

  /// After the digits come three words that are not zero once such a term was seen.
  enum Flag { nan = digits, plus_infinity, minus_infinity, size };

  // The first place holds the last bit of the least product, as `Unpacked` writes it out: a product
  // that is a double has 52 more places, which are zeros, and its Digits end in one more.
  static constexpr int padding = Format<Range>::has_exact_products ? 1 : 0;
  static_assert(first_place ==
                (2 * (Format<Range>::min_exponent - Format<Range>::digits + 1) - 52 * padding) >>
                    5);
  // A squared difference is below 2^(2 max_exponent + 4). The last place is that of 2^64 times it.
  static_assert(first_place + digits ==
                ((2 * Format<Range>::max_exponent + 4 + 64) >> 5) + 1 + padding);

  TRUEVEC_PORTABLE static Flag flag_for(double non_finite) {
    return non_finite > 0 ? plus_infinity : non_finite < 0 ? minus_infinity : nan;
  }

  /// Takes the places that both have. It must have no digit in the others, nor a sign there.
  template <class Other>
  TRUEVEC_PORTABLE void assign(const WideSum<Other>& other) {
    using From = WideSum<Other>;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < digits; ++i) {
      const int at = i + first_place - From::first_place;
      word[i] = at >= 0 && at < From::digits ? other.word[at] : 0;
    }
    for (int i = 0; i < WideLayout::flags; ++i) word[digits + i] = other.word[From::digits + i];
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

  /// Becomes its magnitude, carried, and returns whether it was negative.
  TRUEVEC_PORTABLE bool take_sign() {
    carry();
    const bool negative = word[digits - 1] < 0;
    if (negative) carry(-1);
    return negative;
  }

  /// The last word that is not zero, or -1.
  [[nodiscard]] TRUEVEC_PORTABLE int highest() const {
    int top = -1;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < size; ++i) top = word[i] != 0 ? i : top;
    return top;
  }

  struct Undivided {
    TRUEVEC_PORTABLE void operator()(Dividend& /*number*/) const {}
  };

  /// The bits of the sum, or of its root, after `divide` has had it. The sum is spent.
  template <class Divide = Undivided>
  TRUEVEC_PORTABLE std::uint64_t round(Type type, bool root, const Divide& divide = {}) {
    const double special = non_finite_sum();
    if (!is_finite(special)) return non_finite_bits(type, root && special < 0 ? 0 : special);
    const bool negative = take_sign();
    return root && negative ? non_finite_bits(type, 0)
                            : round_magnitude(type, negative, root, divide);
  }

  /// The same for a magnitude that is carried.
  template <class Divide = Undivided>
  [[nodiscard]] TRUEVEC_PORTABLE std::uint64_t round_magnitude(Type type, bool negative,
                                                               bool root = false,
                                                               const Divide& divide = {}) const {
    const int top = highest();
    if (top < 0) return 0;
    Dividend dividend(word, top, first_place);
    divide(dividend);
    const Leading number = dividend.leading();
    return nearest_bits(type, root ? square_root(number) : number, negative);
  }
};

/// Returns `visitor(Range{})` for the range of an Accumulator of this type.
auto visit_range(Type type, const auto& visitor) {
  return type == Type::f64 ? visitor(double{}) : visitor(float{});
}

}  // namespace truevec::detail
