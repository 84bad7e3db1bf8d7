#pragma once

// erfinv(x) / x is smooth in w = -log(1 - x^2), which is below 16 for a float.

#include "core/ops/functions/log.hpp"

namespace truevec::detail::functions {

/// NaN where w is over 6, which is for |x| from 0.99876.
TRUEVEC_PORTABLE double quick_erfinv(double x) {
  const double room = std::fma(-x, x, 1.0);
  const double y = x * erfinv_middle(-3 - rough_log(room));
  return select(room > 0.00248, y, not_a_number);
}

TRUEVEC_PORTABLE double careful_erfinv(double x) {
  if (!(std::fabs(x) < 1)) return std::fabs(x) == 1 ? x * infinity : not_a_number;
  return x * erfinv_tail(std::sqrt(-rough_log(std::fma(-x, x, 1.0))) - 3.25);
}

}  // namespace truevec::detail::functions
