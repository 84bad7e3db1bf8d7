#pragma once

#include "backends/cuda/runtime.hpp"

namespace truevec::detail::cuda {

void launch_map(const Launch& launch, const MapCall& call);
void launch_reduce(const Launch& launch, const ReduceCall& call);
std::size_t reduce_scratch_bytes(int multiprocessors);

}  // namespace truevec::detail::cuda
