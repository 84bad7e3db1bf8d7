#pragma once

#include "core/ops/functions/exp.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double sigmoid(double x) {
  double y = divide(1, Exponential::of(-clamp(x, -110, 90)).plus(1));
  y = raised_at(y, x, -0x1.250c02p-10);
  // Near 0 it is 1/2 + x/4 - x^3/48, whose first two terms are often the middle of two floats. The
  // third is below the last bit of x/4, and only breaks that tie, so 2^-52 can stand for it.
  return select(is_below(std::fabs(x), 0x1p-11), std::fma(x, 0.25, 0.5) - std::copysign(0x1p-52, x),
                y);
}

}  // namespace truevec::detail::functions
