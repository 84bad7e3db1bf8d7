#pragma once

#include "core/ops/functions/sin.hpp"

namespace truevec::detail::functions {

/// cos(r + pi / 2) = -sin(r)
TRUEVEC_PORTABLE double cos_of(Angle<2, 1> angle) {
  return negated(sin_near_zero(angle.r), ~angle.steps);
}

TRUEVEC_PORTABLE double quick_cos(double x) { return cos_of(Angle<2, 1>::quick(std::fabs(x))); }

TRUEVEC_PORTABLE double careful_cos(double x) {
  const double a = std::fabs(x);
  double y = cos_of(Angle<2, 1>::careful(a));
  y = raised_at(y, a, 0x1.2b9622p+67);
  return lowered_at(y, a, 0x1.3170fp+63, 0x1.119ae6p+115);
}

}  // namespace truevec::detail::functions
