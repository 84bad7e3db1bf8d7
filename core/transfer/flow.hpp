#pragma once

// Moves the chunks of one call through the plan's queues.

#include "core/transfer/plan.hpp"

namespace truevec::detail {

/// Runs after what the context has queued. Whether it returns or throws, its queues are empty.
void run_flow(Workspace& workspace, const TransferPlan& plan, const MapJob& job);

/// Waits for a queue on the way out of a failed call, whose first error is the one to report.
void drain(Backend& backend, Queue queue) noexcept;

}  // namespace truevec::detail
