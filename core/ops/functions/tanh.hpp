#pragma once

#include "core/ops/functions/exp.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double tanh(double x) {
  // From 10 on it rounds to 1.
  const double less_one = Exponential::of(2 * at_most(std::fabs(x), 10)).plus(-1);
  const double y = divide(less_one, less_one + 2);
  return std::copysign(y, x);
}

}  // namespace truevec::detail::functions
