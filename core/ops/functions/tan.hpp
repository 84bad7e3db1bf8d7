#pragma once

#include "core/ops/functions/angle.hpp"

namespace truevec::detail::functions {

/// tan(r + pi / 2) = -1 / tan(r)
TRUEVEC_PORTABLE double tan_of(Angle<1> angle) {
  const double z = angle.r * angle.r;
  const double above = std::fma(angle.r * z, tan_above(z), angle.r);
  const double below = std::fma(z, tan_below(z), 1.0);
  const bool turned = (angle.steps & 1) != 0;
  return divide(select(turned, -below, above), select(turned, above, below));
}

TRUEVEC_PORTABLE double quick_tan(double x) {
  return negated(tan_of(Angle<1>::quick(std::fabs(x))), bits(x) >> 63);
}

TRUEVEC_PORTABLE double careful_tan(double x) {
  return negated(tan_of(Angle<1>::careful(std::fabs(x))), bits(x) >> 63);
}

}  // namespace truevec::detail::functions
