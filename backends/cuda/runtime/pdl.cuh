#pragma once

// Calls that take several kernels. From Hopper on, each may start while the one before it still
// runs, and wait on the device, which hides most of the cost of a launch.

#include <algorithm>

#include "backends/cuda/runtime/launch.cuh"

namespace truevec::detail::cuda {

/// Code for an older GPU also runs on a newer one, and would not wait. Files may be built for
/// different GPUs, so each has its own copy of this, and of `launch_pdl`.
constexpr bool has_pdl = std::min({__CUDA_ARCH_LIST__}) >= 900;

/// Every kernel that `launch_pdl` starts calls this before it reads or writes. It returns when
/// all earlier work on the stream has finished and can be seen.
__device__ inline void pdl_wait() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class... Parameters>
static void launch_pdl(const Launch& launch, void (*kernel)(Parameters...), Grid grid,
                       const std::type_identity_t<Parameters>&... arguments) {
  if (grid.shared_bytes > 48 << 10) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               launch.most_shared_bytes()),
          "give a kernel its shared memory");
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(grid.blocks)),
                                  dim3(grid.threads),
                                  grid.shared_bytes,
                                  launch.stream,
                                  &early,
                                  has_pdl ? 1U : 0U};
  void* pointers[] = {const_cast<Parameters*>(&arguments)...};
  check(cudaLaunchKernelExC(&config, reinterpret_cast<const void*>(kernel), pointers),
        "launch a kernel");
}

/// Enough blocks for one item to each thread, up to about as many as the GPU holds at once.
inline Grid grid_for(const Launch& launch, std::int64_t items, int threads) {
  return {std::clamp<std::int64_t>(divide_up(items, threads), 1,
                                   launch.multiprocessors * (2048 / threads)),
          threads};
}

/// Calls `visit(i)` for this thread's share of the numbers below `count`.
template <class Visit>
__device__ void for_each_item(std::int64_t count, const Visit& visit) {
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += threads)
    visit(i);
}

/// Whether this block is the last of `expected` to arrive. It then sees all that the others wrote
/// before they did, and the counter is zero again. Every thread must call it.
__device__ inline bool arrives_last(unsigned* counter, unsigned expected) {
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicInc(counter, expected - 1) == expected - 1;
    __threadfence();
  }
  return __syncthreads_or(last) != 0;
}

}  // namespace truevec::detail::cuda
