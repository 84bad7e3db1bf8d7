#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/backend.hpp"
#include "core/transfer/pool.hpp"
#include "core/transfer/thread_pool.hpp"

namespace truevec::detail {

/// What the calls of one context share.
struct Workspace {
  explicit Workspace(Backend& owner) : backend(owner) {}

  /// Copies that are counted, and named for profilers.
  void upload(Queue queue, void* to, const void* from, std::size_t bytes);
  void download(Queue queue, void* to, const void* from, std::size_t bytes);

  Backend& backend;
  Pool staging{backend, Placement::pinned};
  /// For small arrays and results. Its users stack their parts.
  Pool mailbox{backend, Placement::pinned};
  std::size_t mail_bytes = 0;
  Pool device{backend, Placement::compute};
  std::atomic<std::uint64_t> to_device = 0;
  std::atomic<std::uint64_t> to_host = 0;
  ThreadPool threads;
};

}  // namespace truevec::detail
