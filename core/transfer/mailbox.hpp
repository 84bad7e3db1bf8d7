#pragma once

#include <cstddef>

#include "core/transfer/workspace.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::detail {

/// Brings the result of a reduction to the host. It has one place for each queue.
class Mailbox {
 public:
  explicit Mailbox(Workspace& workspace) : workspace_(workspace) {}

  /// Call before any other member, on one thread.
  void open() {
    constexpr std::size_t bytes = (1 + pipeline_queues) * sizeof(AnyPartial);
    host_.reserve(bytes);
    if (host_.mapped() == nullptr) device_.reserve(bytes);
  }

  /// Launches `call`. Its result, of `bytes`, is at `place(queue)` after a wait for that queue.
  void reduce(Queue queue, ReduceCall call, std::size_t bytes) {
    const bool direct = host_.mapped() != nullptr;
    std::byte* target = (direct ? host_.mapped() : device_.data()) + queue * sizeof(AnyPartial);
    call.out = {target, 1, 1, Memory::device};
    workspace_.backend.reduce(queue, call);
    if (direct) {
      workspace_.to_host += bytes;
    } else {
      workspace_.download(queue, place(queue), target, bytes);
    }
  }

  [[nodiscard]] void* place(Queue queue) const { return host_.data() + queue * sizeof(AnyPartial); }

 private:
  Workspace& workspace_;
  Pool host_{workspace_.backend, Placement::pinned};
  /// Only for when kernels cannot write to `host_`.
  Pool device_{workspace_.backend, Placement::compute};
};

}  // namespace truevec::detail
