#pragma once

// The device and the CUDA contexts that a backend works in, and streams in them.

#include <memory>
#include <optional>

#include "backends/cuda/runtime/binding.hpp"

namespace truevec::detail::cuda {

struct DeviceContexts {
  int device = 0;
  /// That of the caller's stream; else the caller's current one, if it is on the device; else the
  /// device's primary context.
  CUcontext main = nullptr;
  /// For memory and the pipeline's streams. It is `main`, unless that is a green context, which
  /// only one thread at a time may use, and which shares the primary context's memory anyway.
  CUcontext home = nullptr;

  /// A default stream is that of whichever context is current, so the caller's stays if it is on
  /// the device.
  [[nodiscard]] CUcontext for_default_stream() const;
};

/// Starts no context on any other device. Throws `no_device`, or `invalid_argument` if `stream` is
/// not on `device`.
DeviceContexts choose_contexts(std::optional<int> device, std::optional<void*> stream);

/// Null, cudaStreamLegacy or cudaStreamPerThread.
bool is_default_stream(cudaStream_t stream);

struct FinishStream {
  CUcontext context;
  void operator()(cudaStream_t stream) const noexcept;
};

/// It waits for its work when it dies.
using OwnedStream = std::unique_ptr<CUstream_st, FinishStream>;

/// One that does not wait for CUDA's default stream.
OwnedStream make_stream(CUcontext context);

/// On a stream of its own: on one that is capturing, it would be cleared only inside the graph.
void clear_now(CUcontext context, void* data, std::size_t bytes);

}  // namespace truevec::detail::cuda
