#pragma once

// Copies from global to shared memory that pass no register, where the GPU has them.

#include <cstdint>

namespace truevec::detail::cuda {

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
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(threads)
                 : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  }

  __device__ void arrive() {
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
#endif
  }

  /// The addresses and the size are multiples of 16.
  __device__ void arrive_with_copy(void* shared, const void* global, unsigned bytes) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %3;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::
            "r"(shared_address(this)),
        "r"(shared_address(shared)), "l"(__cvta_generic_to_global(global)), "r"(bytes)
        : "memory");
#endif
  }

  /// For its opening number `count`, from 0, which must be the latest or the next.
  __device__ void wait(unsigned count) const {
#if __CUDA_ARCH__ >= 900
    for (unsigned open = 0; open == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
          "selp.u32 %0, 1, 0, p; }"
          : "=r"(open)
          : "r"(shared_address(this)), "r"(count % 2)
          : "memory");
    }
#endif
  }

 private:
  std::uint64_t word_;
};

}  // namespace truevec::detail::cuda
