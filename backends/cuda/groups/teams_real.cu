#include "backends/cuda/groups/team_kernel.cuh"

namespace truevec::detail::cuda {

template TeamKernel team_kernel<float>(Op op);
template TeamKernel team_kernel<double>(Op op);

}  // namespace truevec::detail::cuda
