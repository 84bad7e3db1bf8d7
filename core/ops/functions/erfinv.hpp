#pragma once

// A rational function gives erfinv(x) / x to 37 bits, which settle nearly every result. For the
// rest there are polynomials in w = -log(1 - x^2), which is below 16 for a float.

#include "core/ops/functions/log.hpp"

namespace truevec::detail::functions {

/// NaN near 1, and where the rational function's error could cross the middle of two floats. The
/// subnormals have other middles, but at 0 it has no error.
TRUEVEC_PORTABLE double quick_erfinv(double x) {
  const double room = std::fma(-x, x, 1.0);
  const double z = rough_sqrt(room);
  const double y = x * divide<Quotient::rough>(erfinv_above(z), erfinv_below(z));
  // 2^-37 of y is at most so many units in its last place.
  constexpr std::uint64_t slack = 1 << 16;
  const bool clear = ((bits(y) - (1 << 28) + slack) & ((1 << 29) - 2 * slack)) != 0;
  return select((int{clear} & int{!is_below(room, 0x1p-12)}) != 0, y, not_a_number);
}

TRUEVEC_PORTABLE double careful_erfinv(double x) {
  if (!(std::fabs(x) < 1)) return std::fabs(x) == 1 ? x * infinity : not_a_number;
  const double w = -rough_log(std::fma(-x, x, 1.0));
  return x * (w < 6 ? erfinv_middle(w - 3) : erfinv_tail(std::sqrt(w) - 3.25));
}

}  // namespace truevec::detail::functions
