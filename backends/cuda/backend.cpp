// The hand-written CUDA backend: our kernels on the runtime layer.

#include "backends/cuda/kernels.hpp"

namespace truevec::detail {

BackendEntry cuda_backend() { return cuda::entry_for<cuda::own_kernels>(); }

}  // namespace truevec::detail
