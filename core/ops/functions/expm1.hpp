#pragma once

#include "core/ops/functions/exp.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double expm1(double x) {
  return std::copysign(Exponential::of(clamp(x, -110, 90)).plus(-1), x);
}

}  // namespace truevec::detail::functions
