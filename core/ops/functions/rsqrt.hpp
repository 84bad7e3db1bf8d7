#pragma once

#include "core/ops/functions/tools.hpp"

namespace truevec::detail::functions {

TRUEVEC_PORTABLE double rsqrt(double x) { return 1 / std::sqrt(x); }

}  // namespace truevec::detail::functions
