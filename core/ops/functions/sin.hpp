#pragma once

#include "core/ops/functions/angle.hpp"

namespace truevec::detail::functions {

/// For |r| up to pi / 2.
TRUEVEC_PORTABLE double sin_near_zero(double r) {
  const double z = r * r;
  return std::fma(r * z, sin_rest(z), r);
}

TRUEVEC_PORTABLE double sin_of(Angle<2> angle) {
  return negated(sin_near_zero(angle.r), angle.steps);
}

TRUEVEC_PORTABLE double quick_sin(double x) {
  const double a = std::fabs(x);
  double y = sin_of(Angle<2>::quick(a));
  y = lowered_at(y, a, 0x1.33333p+13);
  return negated(y, bits(x) >> 63);
}

TRUEVEC_PORTABLE double careful_sin(double x) {
  return negated(sin_of(Angle<2>::careful(std::fabs(x))), bits(x) >> 63);
}

}  // namespace truevec::detail::functions
