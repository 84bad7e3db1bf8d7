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
  double y = power_of_two(x);
  y = unless(x, 0x1.853a6ep-9, 0x1.00870ap+0, y);
  return unless(x, -0x1.e7526ep-6, 0x1.f58d62p-1, y);
}

}  // namespace truevec::detail::functions
