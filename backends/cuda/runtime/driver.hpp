#pragma once

// The few driver calls that the runtime has no counterpart of. They are found at run time, so that
// programs start without a driver.

#include <cuda.h>
#include <cudaTypedefs.h>

#include "backends/cuda/runtime/status.hpp"

namespace truevec::detail::cuda {

/// The driver and the runtime give their errors the same numbers.
inline void check(CUresult status, const char* action) {
  check(static_cast<cudaError_t>(status), action);
}

/// The function as that version of CUDA declares it; null if the driver is older.
template <class Function>
Function find_in_driver(const char* name, [[maybe_unused]] unsigned version) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  failed(
      cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableLegacyStream, nullptr));
#else  // Kokkos may bring an older toolkit than the CUDA backends take.
  failed(cudaGetDriverEntryPoint(name, &function, cudaEnableLegacyStream));
#endif
  return reinterpret_cast<Function>(function);
}

struct Driver {
  template <class Function>
  static Function need(const char* name) {
    if (const auto function = find_in_driver<Function>(name, 12000)) return function;
    throw Error(ErrorCode::backend_failure, std::string("the NVIDIA driver has no ") + name);
  }

  PFN_cuCtxGetCurrent_v4000 get_context = need<decltype(get_context)>("cuCtxGetCurrent");
  PFN_cuCtxSetCurrent_v4000 set_context = need<decltype(set_context)>("cuCtxSetCurrent");
  PFN_cuCtxGetDevice_v2000 context_device = need<decltype(context_device)>("cuCtxGetDevice");
  PFN_cuDeviceGet_v2000 get_device = need<decltype(get_device)>("cuDeviceGet");
  PFN_cuDevicePrimaryCtxRetain_v7000 retain_primary =
      need<decltype(retain_primary)>("cuDevicePrimaryCtxRetain");
  PFN_cuStreamGetCtx_v9020 stream_context = need<decltype(stream_context)>("cuStreamGetCtx");
  PFN_cuThreadExchangeStreamCaptureMode_v10010 exchange_capture_mode =
      need<decltype(exchange_capture_mode)>("cuThreadExchangeStreamCaptureMode");
  PFN_cuPointerGetAttribute_v4000 pointer_attribute =
      need<decltype(pointer_attribute)>("cuPointerGetAttribute");
  PFN_cuPointerGetAttributes_v7000 pointer_attributes =
      need<decltype(pointer_attributes)>("cuPointerGetAttributes");
};

/// Call it only after the runtime has found a device. It has no destructor, so it works at exit.
inline const Driver& driver() {
  static const Driver functions{};
  return functions;
}

}  // namespace truevec::detail::cuda
