#pragma once

#include <cstdint>
#include <type_traits>

#include "backends/cuda/runtime/runtime.hpp"

namespace truevec::detail::cuda {

/// Unlike <<<>>>, it reports this launch's status and not an error that someone left uncleared.
template <class... Parameters>
void launch_kernel(const Launch& launch, void (*kernel)(Parameters...), std::int64_t blocks,
                   int threads, std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {&arguments...};
  check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), static_cast<unsigned>(blocks),
                         threads, pointers, 0, launch.stream),
        "launch a kernel");
}

}  // namespace truevec::detail::cuda
