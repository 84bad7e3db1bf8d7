#pragma once

#include "core/ops/functions/log.hpp"

namespace truevec::detail::functions {

/// Exact for a power of two.
TRUEVEC_PORTABLE double log2(double x) {
  const Binade parts(x);
  const double y = std::fma(log_near_one(parts.m - 1), 0x1.71547652b82fep+0, parts.k);
  return with_ends_of_log(x, y);
}

}  // namespace truevec::detail::functions
