#pragma once

#include <memory>
#include <utility>

#include "core/backend.hpp"
#include "core/transfer/pipeline.hpp"

namespace truevec::detail {

/// The inside of a Context.
class Engine {
 public:
  Engine(std::unique_ptr<Backend> chosen, const ContextOptions& options)
      : backend(std::move(chosen)), pipeline(*backend, options) {}

  static Engine& of(Context& context) { return *context.engine_; }

  /// A context on a backend that is not in the build's table.
  static Context make_context(std::unique_ptr<Backend> chosen, const ContextOptions& options) {
    return {std::move(chosen), options};
  }

  /// Each gives the backend a job whose arrays are all in its memory.
  void launch(ReduceJob job) const;
  void launch(ScanJob job) const;

  const std::unique_ptr<Backend> backend;
  Pipeline pipeline;
  /// For tests: what this context's products are given.
  Probe probe;
};

}  // namespace truevec::detail
