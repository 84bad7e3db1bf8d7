#pragma once

// Copies from global to shared memory that pass no register, where the GPU has them.

#include <cstdint>
#include <cuda/ptx>

namespace truevec::detail::cuda {

namespace ptx = ::cuda::ptx;

__device__ inline unsigned shared_address(const void* shared) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

/// Starts to copy 4, 8 or 16 bytes, aligned to their size. Only 16 can bypass the L1 cache.
template <class T>
__device__ void start_copy(T* shared, const T* global) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 16) {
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

/// PTX's `mbarrier`, from Hopper on. It lives in shared memory, and opens each time that so many
/// threads have arrived and their copies have ended.
class MBarrier {
 public:
  /// The block must synchronise before it is used.
  __device__ void prepare(unsigned threads) {
#if __CUDA_ARCH__ >= 900
    ptx::mbarrier_init(&word_, threads);
    ptx::fence_proxy_async(ptx::space_shared);
#endif
  }

  __device__ void arrive() {
#if __CUDA_ARCH__ >= 900
    static_cast<void>(ptx::mbarrier_arrive(&word_));
#endif
  }

  /// The addresses and the size are multiples of 16.
  __device__ void arrive_with_copy(void* shared, const void* global, unsigned bytes) {
#if __CUDA_ARCH__ >= 900
    static_cast<void>(ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta,
                                                     ptx::space_shared, &word_, bytes));
    // On sm_120 a copy to the cluster's memory is a call into the driver. CUDA 12.6 has no other.
#if __cccl_ptx_isa >= 860
    ptx::cp_async_bulk(ptx::space_shared, ptx::space_global, shared, global, bytes, &word_);
#else
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, shared, global, bytes, &word_);
#endif
#endif
  }

  /// For its opening number `count`, from 0, which must be the latest or the next.
  __device__ void wait(unsigned count) {
#if __CUDA_ARCH__ >= 900
    while (!ptx::mbarrier_try_wait_parity(&word_, count % 2)) {
    }
#endif
  }

 private:
  std::uint64_t word_;
};

}  // namespace truevec::detail::cuda
