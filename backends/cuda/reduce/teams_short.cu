#include "backends/cuda/reduce/team_kernel.cuh"

namespace truevec::detail::cuda {

template TeamKernel team_kernel<float16>(const ReduceJob&, int);
template TeamKernel team_kernel<bfloat16>(const ReduceJob&, int);

}  // namespace truevec::detail::cuda
