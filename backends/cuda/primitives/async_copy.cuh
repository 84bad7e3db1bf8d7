#pragma once

// Copies from global to shared memory that pass no register, where the GPU has them.

namespace truevec::detail::cuda {

__device__ inline unsigned shared_address(const void* shared) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

/// Whether what is copied will be read again, or what follows it soon will be.
enum class Source { once, reused, streamed };

/// Starts to copy 4, 8 or 16 bytes, aligned to their size. Only 16 can bypass the L1 cache.
template <Source From = Source::once, class T>
__device__ void start_copy(T* shared, const T* global) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 16 && From == Source::streamed) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(shared_address(shared)),
                 "l"(global)
                 : "memory");
  } else if constexpr (sizeof(T) == 16 && From == Source::once) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)),
                 "l"(global)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(shared)),
                 "l"(global), "n"(sizeof(T))
                 : "memory");
  }
#else
  *shared = *global;
#endif
}

/// Makes a group of the copies that this thread has started since the last.
__device__ inline void close_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all but this thread's latest `Pending` groups.
template <int Pending>
__device__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace truevec::detail::cuda
