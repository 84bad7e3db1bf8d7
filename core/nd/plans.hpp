#pragma once

// Turns a call into a job, or throws. Nothing is read or written, wherever the arrays are.

#include "core/backend.hpp"
#include "core/nd/arguments.hpp"

namespace truevec::detail {

MapJob plan(const Backend& backend, const NdMapCall& call);
GroupJob plan(const Backend& backend, const GroupCall& call);

/// Nothing for a scan through everything whose arrays do not each merge into one axis.
std::optional<ScanJob> plan(const Backend& backend, const ScanCall& call);

/// Of an element of `call.out`.
std::size_t out_size(const GroupCall& call);

}  // namespace truevec::detail
