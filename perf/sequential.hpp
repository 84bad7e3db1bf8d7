#pragma once

#include "perf/operation.hpp"

namespace truevec::perf {

/// sum, dot or distance of contiguous float or double, as a first program would write it: one loop
/// on one thread, in the arrays' own precision.
Call sequential_call(const Operands& operands);

}  // namespace truevec::perf
