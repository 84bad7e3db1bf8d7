#pragma once

// The way in to the GPU for code that is also built without CUDA.

#include "perf/site.hpp"

namespace truevec::perf {

/// If false, the functions below do not exist: call them under `if constexpr`.
inline constexpr bool built_with_cuda = TRUEVEC_PERF_CUDA;

/// A cudaStream_t that does not wait for the default stream.
std::shared_ptr<void> make_stream();

std::shared_ptr<void> allocate_pinned(std::size_t bytes);

/// Device memory, filled and checked by kernels, and timed by CUDA events on an emptied L2 cache.
std::unique_ptr<Site> make_device_site(void* stream);

/// The versions of the runtime, the driver and CUB.
std::string describe_cuda();

}  // namespace truevec::perf
