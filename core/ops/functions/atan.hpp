#pragma once

#include "core/ops/functions/polynomials.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double atan(double x) {
  // The point (1, |x|) is turned back by 0, 1 or 2 eighths of a turn, to within pi / 8 of the axis.
  const double a = at_most(std::fabs(x), 0x1p100);
  const bool low = a < 0x1.a8279p-2;
  const bool high = a > 0x1.3504fp+1;
  const double t =
      divide(select(low, a, select(high, -1, a - 1)), select(low, 1, select(high, a, a + 1)));
  const double quarters = select(low, 0, select(high, 1, 0.5));
  const double z = t * t;
  const double rest = std::fma(t * z, atan_rest(z), quarters * half_pi_rest) + t;
  double y = std::fma(quarters, half_pi, rest);
  y = unless(a, 0x1.1ad646p-4, 0x1.1a6386p-4, y);
  return std::copysign(y, x);
}

}  // namespace truevec::detail::functions
