#pragma once

// The one rounding of an exact result. It uses integers alone, so no floating-point mode moves it.

#include <algorithm>
#include <cstdint>

#include "core/exact/digits.hpp"
#include "truevec/detail/elements.hpp"

namespace truevec::detail {

/// The leading bits of a positive number: it is `bits * 2^exponent`, plus less than one unit if
/// `inexact`. The top bit of `bits` is set.
struct Leading {
  Uint128 bits;
  int exponent;
  bool inexact;
};

/// The square root, to 64 bits, by the digit-by-digit method.
TRUEVEC_PORTABLE Leading square_root(Leading number) {
  if (number.exponent % 2 != 0) {
    number = {number.bits >> 1, number.exponent + 1, number.inexact || (number.bits & 1) != 0};
  }
  Uint128 root = 0;
  for (Uint128 bit = Uint128{1} << 126; bit != 0; bit >>= 2) {
    const bool fits = number.bits >= root + bit;
    if (fits) number.bits -= root + bit;
    root = (root >> 1) + (fits ? bit : 0);
  }
  return {root << 64, number.exponent / 2 - 64, number.inexact || number.bits != 0};
}

/// The bits of the nearest `Result`, ties to even.
template <class Result>
TRUEVEC_PORTABLE Bits<Result> round_to_nearest(Leading number) {
  using F = Format<Result>;
  const int exponent = number.exponent + 127;
  if (exponent > F::max_exponent) return F::infinity;
  const bool subnormal = exponent < F::min_exponent;
  const int kept = F::digits - (subnormal ? F::min_exponent - exponent : 0);
  if (kept < 0) return 0;

  const auto with_half = static_cast<Bits<Result>>(number.bits >> (127 - kept));
  const bool beyond_half = number.inexact || number.bits << (kept + 1) != 0;
  const bool up = (with_half & 1) != 0 && (beyond_half || (with_half & 2) != 0);
  // The leading bit, and any carry out of the significand, add themselves to the exponent field.
  const Bits<Result> field = subnormal ? 0 : exponent - F::min_exponent;
  return (field << (F::digits - 1)) + (with_half >> 1) + (up ? 1 : 0);
}

/// Returns `visitor(T{})` for the real type that `type` stands for. Device code may call it.
template <class Visitor>
TRUEVEC_PORTABLE auto visit_real(Type type, const Visitor& visitor) {
  if (type == Type::f32) return visitor(float{});
  if (type == Type::f64) return visitor(double{});
  if (type == Type::f16) return visitor(float16{});
  return visitor(bfloat16{});
}
static_assert(std::ranges::count(element_types, true, &ElementFacts::real) == 4);

/// The bits of the real of this type that is nearest to a number.
TRUEVEC_PORTABLE std::uint64_t nearest_bits(Type type, Leading magnitude, bool negative) {
  return visit_real(type, [&](auto element) -> std::uint64_t {
    using Result = decltype(element);
    return round_to_nearest<Result>(magnitude) | (negative ? Format<Result>::sign : 0);
  });
}

/// The bits of an infinity of this sign, or for any other value those of our one NaN.
template <class Result>
TRUEVEC_PORTABLE Bits<Result> non_finite_bits(double value) {
  using F = Format<Result>;
  return value > 0 ? F::infinity : value < 0 ? F::sign | F::infinity : F::quiet_nan;
}

TRUEVEC_PORTABLE std::uint64_t non_finite_bits(Type type, double value) {
  return visit_real(type, [=](auto element) -> std::uint64_t {
    return non_finite_bits<decltype(element)>(value);
  });
}

}  // namespace truevec::detail
