#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "truevec/error.hpp"

namespace truevec::detail::cuda {

/// For a status that has been dealt with: keeps it from the caller's next cudaGetLastError.
inline bool failed(cudaError_t status) {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status != cudaSuccess;
}

/// Throws "cannot <action>: <CUDA's reason>".
inline void check(cudaError_t status, const char* action) {
  if (!failed(status)) return;
  throw Error(
      status == cudaErrorMemoryAllocation ? ErrorCode::out_of_memory : ErrorCode::backend_failure,
      std::string("cannot ") + action + ": " + cudaGetErrorString(status));
}

}  // namespace truevec::detail::cuda
