#include "backends/cuda/reduce/team_kernel.cuh"

namespace truevec::detail::cuda {

template TeamKernel team_kernel<std::int32_t>(const ReduceJob&, int);
template TeamKernel team_kernel<std::int64_t>(const ReduceJob&, int);

}  // namespace truevec::detail::cuda
