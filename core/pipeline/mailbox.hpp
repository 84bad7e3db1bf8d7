#pragma once

#include <cstddef>

#include "core/pipeline/workspace.hpp"

namespace truevec::detail {

/// Brings the result of a reduction to the host. It has one place for each queue.
class Mailbox {
 public:
  explicit Mailbox(Workspace& workspace) : workspace_(workspace) {}

  /// Call before any other member, on one thread.
  void open();
  /// Launches `call`. Its result, of `bytes`, is at `place(queue)` after a wait for that queue.
  void reduce(Queue queue, ReduceCall call, std::size_t bytes);
  [[nodiscard]] void* place(Queue queue) const;

 private:
  Workspace& workspace_;
  Pool host_{workspace_.backend, Placement::pinned};
  /// Only for when kernels cannot write to `host_`.
  Pool device_{workspace_.backend, Placement::compute};
};

}  // namespace truevec::detail
