#include "backends/cuda/groups/team_kernel.cuh"

namespace truevec::detail::cuda {

template TeamKernel team_kernel<std::int32_t>(Op op);
template TeamKernel team_kernel<std::int64_t>(Op op);

}  // namespace truevec::detail::cuda
