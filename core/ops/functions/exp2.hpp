#pragma once

#include "core/ops/functions/exp.hpp"

namespace truevec::detail::functions {

/// 2^x for any double, as far as floats reach. It is exact for a whole number.
TRUEVEC_PORTABLE double power_of_two(double x) {
  const double near = clamp(x, -160, 130);
  const double shifted = near + shifter;
  return Exponential(shifted, (near - (shifted - shifter)) * ln2).value();
}

TRUEVEC_PORTABLE double exp2(double x) {
  const double y = power_of_two(x);
  return raised_at(y, x, 0x1.853a6ep-9, -0x1.e7526ep-6);
}

}  // namespace truevec::detail::functions
