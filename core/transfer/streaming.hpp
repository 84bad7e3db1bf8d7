#pragma once

// Runs a job whose arrays are not as the backend needs them, one block after another.

#include "core/dispatch.hpp"

namespace truevec::detail {

void stream(Engine& engine, const MapJob& job, const Homes& homes);

/// For Form::partial, `cells` takes the place of the job's `out`.
void stream(Engine& engine, const ReduceJob& job, const Homes& homes, std::size_t limit,
            RawPartial* cells = nullptr);

/// `carry` is that of a ScanCall.
void stream(Engine& engine, const ScanPlan& scan, const Homes& homes, RawPartial* carry);

}  // namespace truevec::detail
