#pragma once

// Moves the chunks of one call through the plan's queues.

#include <functional>

#include "core/transfer/plan.hpp"

namespace truevec::detail {

/// One chunk, as kernels see it.
struct Chunk {
  Queue queue = main_queue;
  std::size_t first = 0;
  RawView x;
  RawView y;
  RawView out;
};

/// Both are called from several threads at once.
struct ChunkWork {
  /// Launches the chunk's kernel on `Chunk::queue`.
  std::function<void(const Chunk&)> launch;
  /// If set, is told when that kernel has run.
  std::function<void(const Chunk&)> finished;
};

/// Runs after what the context has queued. Whether it returns or throws, its queues are empty.
void run_flow(Workspace& workspace, const TransferPlan& plan, const ChunkWork& work);

/// Waits for a queue on the way out of a failed call, whose first error is the one to report.
void drain(Backend& backend, Queue queue) noexcept;

}  // namespace truevec::detail
