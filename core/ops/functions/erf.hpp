#pragma once

#include "core/ops/functions/polynomials.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double erf(double x) {
  // From 4 on it rounds to 1.
  const double near = clamp(x, -4, 4);
  return near * erf_ratio(std::fma(near, near / 8, -1.0));
}

}  // namespace truevec::detail::functions
