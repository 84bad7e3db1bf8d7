#pragma once

#include "core/ops/functions/log.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double log1p(double x) {
  // 1 + x loses bits only of a tiny x, which is then used itself, or beside a huge one.
  const Binade parts(1 + x);
  double y = std::copysign(log_of_parts(parts.k, select(parts.k == 0, x, parts.m - 1)), x);
  y = raised_at(y, x, 0x1.800006p-21, 0x1.200036p-17, -0x1.1d9188p-9, 0x1.b121a6p+76,
                0x1.6351d8p+95);
  y = lowered_at(y, x, -0x1.7ffffap-21, -0x1.1fffcap-17, 0x1.0f1fd6p+3);
  return with_ends_of_log(x, y, -1);
}

}  // namespace truevec::detail::functions
