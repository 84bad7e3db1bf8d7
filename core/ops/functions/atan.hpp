#pragma once

#include "core/ops/functions/polynomials.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double atan(double x) {
  // The point (1, |x|) is turned back by 0, 1 or 2 eighths of a turn, to within pi / 8 of the axis.
  // The tangent of 2 eighths is any number that absorbs the other terms.
  const double a = std::fabs(x);
  const bool low = is_below(a, 0x1.a8279p-2);
  const bool high = !is_below(a, 0x1.3504fp+1);
  const double tangent = select(low, 0, select(high, 0x1p200, 1));
  const double finite = at_most(a, 0x1p100);
  const double t = divide(finite - tangent, std::fma(finite, tangent, 1.0));
  const double quarters = select(low, 0, select(high, 1, 0.5));
  const double z = t * t;
  const double rest = std::fma(t * z, atan_rest(z), quarters * half_pi_rest) + t;
  double y = std::fma(quarters, half_pi, rest);
  y = raised_at(y, a, 0x1.1ad646p-4);
  return std::copysign(y, x);
}

}  // namespace truevec::detail::functions
