#include "backends/cuda/reduce/team_kernel.cuh"

namespace truevec::detail::cuda {

template TeamKernel team_kernel<float>(const GroupJob&, int);
template TeamKernel team_kernel<double>(const GroupJob&, int);

}  // namespace truevec::detail::cuda
