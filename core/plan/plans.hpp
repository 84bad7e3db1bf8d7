#pragma once

// Turns a call into a job, or throws. Nothing is read or written, wherever the arrays are.

#include "core/backend.hpp"
#include "core/plan/arguments.hpp"

namespace truevec::detail {

MapJob plan(const Backend& backend, const NdMapCall& call);
ReduceJob plan(const Backend& backend, const GroupCall& call);

/// Nothing for a scan through everything whose arrays do not each merge into one axis.
std::optional<ScanJob> plan(const Backend& backend, const ScanCall& call);

/// With `may_wrap`, the result may also have the type of the input.
void check_types(const Operation& operation, std::string_view called, Type type, Type out_type,
                 bool may_wrap);
void check_correction(const Operation& operation, double correction);

/// Of a reduction of this shape, without the axes that it reduces. There are `keys` keys, if any.
Shape result_shape(Shape shape, const RawGrouping& grouping, std::int64_t keys);

/// Of an element of `call.out`.
std::size_t out_size(const GroupCall& call);

}  // namespace truevec::detail
