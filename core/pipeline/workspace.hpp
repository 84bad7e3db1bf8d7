#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/backend.hpp"
#include "core/pipeline/crew.hpp"

namespace truevec::detail {

/// Memory that a context keeps between calls, and replaces when a call needs more.
class Pool {
 public:
  Pool(Backend& backend, Placement placement) : backend_(backend), placement_(placement) {}

  /// The contents are lost when it grows. A pinned pool falls back to pageable memory.
  void reserve(std::size_t bytes);

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }
  /// Where kernels see a pinned pool; null if they cannot.
  [[nodiscard]] std::byte* mapped() const { return mapped_; }

 private:
  Backend& backend_;
  Placement placement_;
  Allocation memory_;
  std::size_t bytes_ = 0;
  std::byte* mapped_ = nullptr;
};

/// What the calls of one context share.
struct Workspace {
  explicit Workspace(Backend& owner) : backend(owner) {}

  void upload(Queue queue, void* to, const void* from, std::size_t bytes);
  void download(Queue queue, void* to, const void* from, std::size_t bytes);

  Backend& backend;
  Pool staging{backend, Placement::pinned};
  Pool device{backend, Placement::compute};
  std::atomic<std::uint64_t> to_device = 0;
  std::atomic<std::uint64_t> to_host = 0;
  Crew crew;
};

/// Brings the result of a reduction to the host. It has one place for each queue.
class Mailbox {
 public:
  explicit Mailbox(Workspace& workspace) : workspace_(workspace) {}

  /// Call before any other member, on one thread.
  void open();
  /// Queues `call`, whose result of `bytes` is at `place(queue)` once the queue is empty.
  void reduce(Queue queue, ReduceCall call, std::size_t bytes);
  [[nodiscard]] void* place(Queue queue) const;

 private:
  Workspace& workspace_;
  Pool host_{workspace_.backend, Placement::pinned};
  /// Only for when kernels cannot write to `host_`.
  Pool device_{workspace_.backend, Placement::compute};
};

/// Names a stage for profilers while it lives.
class Stage {
 public:
  Stage(Backend& backend, const char* name) : backend_(backend) { backend.begin_stage(name); }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { backend_.end_stage(); }

 private:
  Backend& backend_;
};

}  // namespace truevec::detail
