#include "backends/cuda/reduce/team_kernel.cuh"

namespace truevec::detail::cuda {

template TeamKernel team_kernel<float>(const ReduceJob&, int);
template TeamKernel team_kernel<double>(const ReduceJob&, int);

}  // namespace truevec::detail::cuda
