#pragma once

// Reductions whose result the caller waits for.

#include "python/src/call.hpp"

namespace truevec::python {

/// Raises TypeError, naming `subject`, unless the reduction takes this type.
void check_takes(const detail::Operation& reduction, Type type, std::string_view subject);

/// Reduces the call's inputs into host memory at `result`. A long reduction goes in pieces, and
/// raises between them what a signal's handler raises.
void reduce_to_host(const detail::Operation& reduction, Call& call, BackendName backend,
                    detail::Form form, void* result);

}  // namespace truevec::python
