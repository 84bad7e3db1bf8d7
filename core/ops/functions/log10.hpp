#pragma once

#include "core/ops/functions/log.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double log10(double x) {
  constexpr double of_e = 0x1.bcb7b1526e50ep-2;
  constexpr double of_two = 0x1.34413509f79ffp-2;
  constexpr double of_two_rest = -0x1.9dc1da994fd21p-59;
  const Binade parts(x);
  const double rest = std::fma(log_near_one(parts.m - 1), of_e, parts.k * of_two_rest);
  double y = std::fma(parts.k, of_two, rest);
  y = raised_at(y, x, 0x1.fddcf4p-98);
  return with_ends_of_log(x, y);
}

}  // namespace truevec::detail::functions
