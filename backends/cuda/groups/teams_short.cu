#include "backends/cuda/groups/team_kernel.cuh"

namespace truevec::detail::cuda {

template TeamKernel team_kernel<float16>(Op op);
template TeamKernel team_kernel<bfloat16>(Op op);

}  // namespace truevec::detail::cuda
