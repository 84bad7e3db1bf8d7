#pragma once

#include "core/ops/functions/log.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double log1p(double x) {
  // 1 + x loses bits only of a tiny x, which is then used itself, or beside a huge one.
  const Binade parts(1 + x);
  double y = std::copysign(log_of_parts(parts.k, select(parts.k == 0, x, parts.m - 1)), x);
  y = unless(x, 0x1.800006p-21, 0x1.7ffffep-21, y);
  y = unless(x, 0x1.200036p-17, 0x1.1fffe6p-17, y);
  y = unless(x, -0x1.7ffffap-21, -0x1.800002p-21, y);
  y = unless(x, -0x1.1fffcap-17, -0x1.20001ap-17, y);
  y = unless(x, -0x1.1d9188p-9, -0x1.1de14ap-9, y);
  y = unless(x, 0x1.0f1fd6p+3, 0x1.1fcbcep+1, y);
  y = unless(x, 0x1.b121a6p+76, 0x1.a9a3f2p+5, y);
  y = unless(x, 0x1.6351d8p+95, 0x1.08b512p+6, y);
  return with_ends_of_log(1 + x, y);
}

}  // namespace truevec::detail::functions
