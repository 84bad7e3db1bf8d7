// The hand-written CUDA backend: our kernels on the runtime layer.

#include "backends/cuda/kernels.hpp"

namespace truevec::detail {

BackendEntry cuda_backend() {
  static constexpr cuda::Kernels kernels{"cuda",
                                         true,
                                         cuda::reduce_scratch_bytes,
                                         cuda::launch_map,
                                         cuda::launch_reduce,
                                         cuda::launch_map_nd,
                                         cuda::launch_reduce_groups,
                                         cuda::launch_scan};
  return cuda::entry_for<kernels>();
}

}  // namespace truevec::detail
