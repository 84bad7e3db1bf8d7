#pragma once

#include "core/signature.hpp"
#include "core/transfer/mailbox.hpp"
#include "core/transfer/workspace.hpp"

namespace truevec::detail {

/// Runs the calls that touch host memory on a backend that computes in device memory. Each runs
/// after what the context has queued, and has finished when it returns or throws.
class Pipeline {
 public:
  Pipeline(Backend& backend, const ContextOptions& options)
      : options_(options), workspace_(backend) {}

  void run(const MapCall& call, const Signature& signature);
  void run(const ReduceCall& call, const Signature& signature);

  [[nodiscard]] Transfers transfers() const { return {workspace_.to_device, workspace_.to_host}; }

 private:
  /// Makes a copy between device and pinned memory one transfer; false if it is no such copy.
  bool copy_whole(const MapCall& call, const Signature& signature);
  /// Writes the result to the main queue's place in the mailbox.
  void reduce_in_chunks(const ReduceCall& call, const Signature& signature);

  ContextOptions options_;
  Workspace workspace_;
  Mailbox mailbox_{workspace_};
};

}  // namespace truevec::detail
