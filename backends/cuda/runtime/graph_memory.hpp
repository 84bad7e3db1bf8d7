#pragma once

// Memory that a CUDA graph may go on using after the context that captured it has gone.

#include <memory>
#include <optional>

#include "backends/cuda/runtime/binding.hpp"
#include "truevec/detail/allocation.hpp"

namespace truevec::detail::cuda {

using SharedMemory = std::shared_ptr<void>;

/// Zeros, made outside any capture. CUDA allows no call where a graph's end is reported, so the
/// last owner does not free them, but leaves them for the next to ask.
SharedMemory lend(CUcontext home, Placement placement, std::size_t bytes);

/// The graph that a stream is recording.
struct Capture {
  unsigned long long id;
  cudaGraph_t graph;

  static std::optional<Capture> on(cudaStream_t stream);

  /// Until the graph, and every executable made of it, has been destroyed and has finished.
  void keep(SharedMemory memory) const;
};

}  // namespace truevec::detail::cuda
