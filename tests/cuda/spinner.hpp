#pragma once

#include "tests/cuda/runtime.hpp"

namespace test {

/// A kernel that runs until this is destroyed, or for three seconds. Each of its blocks takes a
/// whole multiprocessor.
///
/// CUDA may wait for the whole device when it frees memory or first loads a kernel, so do neither
/// while one lives.
class Spinner {
 public:
  /// Returns once every block is running.
  Spinner(cudaStream_t stream, int blocks);
  Spinner(const Spinner&) = delete;
  Spinner& operator=(const Spinner&) = delete;
  ~Spinner();

  /// False once its time has run out, which shows that something waited for it.
  [[nodiscard]] bool is_running() const;

  struct Signals;

 private:
  cudaStream_t stream_;
  Owned<void*, cudaFreeHost> memory_;
  volatile Signals* signals_;
};

}  // namespace test
