#include "backends/cuda/reduce/team_kernel.cuh"

namespace truevec::detail::cuda {

template TeamKernel team_kernel<float16>(const GroupJob&, int);
template TeamKernel team_kernel<bfloat16>(const GroupJob&, int);

}  // namespace truevec::detail::cuda
