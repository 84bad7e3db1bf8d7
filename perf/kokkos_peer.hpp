#pragma once

#include "perf/operation.hpp"

namespace truevec::perf {

/// What a Kokkos user would write for a contiguous add or sum of `float` or `double`: one
/// parallel_for or parallel_reduce. It queues on the stream of `context`, a kokkos context.
Call plain_kokkos_call(const Context& context, const Operands& operands);

}  // namespace truevec::perf
