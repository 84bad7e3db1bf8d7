#pragma once

#include "core/transfer/plan.hpp"

namespace truevec::detail {

/// Takes elementwise calls on host arrays through a backend that computes in device memory, in
/// chunks whose ways up and down overlap.
class Pipeline {
 public:
  Pipeline(Backend& backend, const ContextOptions& options)
      : workspace(backend), options_(options) {}

  /// Runs after what the context has queued, and has finished when it returns or throws. False if
  /// the job has no routes, and then nothing was done.
  bool map(const MapJob& job, const Homes& homes);

  [[nodiscard]] std::size_t budget() const { return options_.memory_budget; }
  [[nodiscard]] Transfers transfers() const { return {workspace.to_device, workspace.to_host}; }

  Workspace workspace;

 private:
  ContextOptions options_;
};

}  // namespace truevec::detail
