#pragma once

// Kokkos changes the thread's CUDA context in nearly every call. These give the caller's back, and
// do nothing in a Kokkos without CUDA.

#include <Kokkos_Core.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <vector>

#include "backends/cuda/runtime/binding.hpp"
#endif

namespace truevec::detail::kokkos {

#ifdef KOKKOS_ENABLE_CUDA
/// While it lives, the primary context of Kokkos's GPU is current, if Kokkos is running.
class OnKokkosGpu {
 public:
  OnKokkosGpu() {
    if (!Kokkos::is_initialized()) return;
    cuda::check(cudaSetDevice(Kokkos::Cuda().cuda_device()), "select Kokkos's GPU");
  }

 private:
  cuda::Binding callers_;
};

/// When it dies, the thread's whole stack of contexts is as it was. Each new instance of Kokkos
/// pushes a context that it never pops, so setting the top again would leave the stack deeper.
class KeptContextStack {
 public:
  KeptContextStack() {
    while (CUcontext top = pop()) top_first_.push_back(top);
    push_all();
  }
  KeptContextStack(const KeptContextStack&) = delete;
  KeptContextStack& operator=(const KeptContextStack&) = delete;
  ~KeptContextStack() {
    while (pop() != nullptr) continue;
    push_all();
  }

 private:
  /// Null if the stack is empty.
  CUcontext pop() const {
    CUcontext top = nullptr;
    const bool any = cuda::driver().get_context(&top) == CUDA_SUCCESS && top != nullptr;
    return any && pop_(&top) == CUDA_SUCCESS ? top : nullptr;
  }

  void push_all() const {
    for (auto context = top_first_.rbegin(); context != top_first_.rend(); ++context) {
      push_(*context);
    }
  }

  PFN_cuCtxPopCurrent_v4000 pop_ = cuda::Driver::need<PFN_cuCtxPopCurrent_v4000>("cuCtxPopCurrent");
  PFN_cuCtxPushCurrent_v4000 push_ =
      cuda::Driver::need<PFN_cuCtxPushCurrent_v4000>("cuCtxPushCurrent");
  std::vector<CUcontext> top_first_;
};
#else
struct [[maybe_unused]] OnKokkosGpu {};
struct [[maybe_unused]] KeptContextStack {};
#endif

}  // namespace truevec::detail::kokkos
