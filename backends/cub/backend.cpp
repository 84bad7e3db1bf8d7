// The yardstick: what a careful CUB user would write, in ordinary floating-point arithmetic.

#include "backends/cub/kernels.hpp"

namespace truevec::detail {
namespace {

/// CUB keeps a state of up to 16 bytes for each of up to 5 waves of 32 blocks a multiprocessor.
std::size_t scratch_bytes(int multiprocessors) { return 1024 + multiprocessors * 16 * 5 * 32; }

/// CUB would report an error that someone left uncleared as its own.
void forget_earlier_error() { static_cast<void>(cudaGetLastError()); }

void map(const cuda::Launch& launch, const MapCall& call) {
  forget_earlier_error();
  yardstick::launch_map(launch, call);
}

void reduce(const cuda::Launch& launch, const ReduceCall& call) {
  forget_earlier_error();
  yardstick::launch_real_sum(launch, call);
  yardstick::launch_unrounded(launch, call);
}

}  // namespace

BackendEntry cub_backend() {
  static constexpr cuda::Kernels kernels{"cub", false, scratch_bytes, map, reduce};
  return cuda::entry_for<kernels>();
}

}  // namespace truevec::detail
