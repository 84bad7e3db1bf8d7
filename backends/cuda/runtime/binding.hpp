#pragma once

// Which CUDA context is current on a thread. cudaSetDevice cannot be undone: it replaces a caller's
// own or green context with a primary one, and going back to device 0 starts a context there.

#include "backends/cuda/runtime/driver.hpp"

namespace truevec::detail::cuda {

/// Null if the thread has none.
inline CUcontext current_context() {
  // At exit the runtime may have unloaded the driver. This fails then, before we call into it.
  int device = 0;
  check(cudaGetDevice(&device), "get the current CUDA device");
  CUcontext context = nullptr;
  check(driver().get_context(&context), "get the current CUDA context");
  return context;
}

/// Lets this thread make calls that a graph capture would refuse, since they are not replayed. It
/// needs no context, and starts none.
class OutsideCapture {
 public:
  OutsideCapture() { check(driver().exchange_capture_mode(&mode_), "relax the capture mode"); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { driver_.exchange_capture_mode(&mode_); }

 private:
  const Driver& driver_ = driver();
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// When it dies, the thread has the context that it had before, or again none.
class Binding {
 public:
  /// For code that changes the context itself.
  Binding() = default;
  /// Makes `context` current.
  explicit Binding(CUcontext context) {
    if (context != previous_) check(driver().set_context(context), "select the CUDA context");
  }
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding() {
    CUcontext now = nullptr;
    if (driver_.get_context(&now) == CUDA_SUCCESS && now != previous_) {
      driver_.set_context(previous_);
    }
  }

 private:
  const Driver& driver_ = driver();
  CUcontext previous_ = current_context();
};

/// Releasing cannot throw, and fails harmlessly once CUDA has shut down at exit.
template <class Release>
void release_in(CUcontext context, const Release& release) noexcept {
  try {
    const Binding bound(context);
    failed(release());
  } catch (const Error&) {
    return;
  }
}

}  // namespace truevec::detail::cuda
