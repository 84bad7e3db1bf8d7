#include "backends/cuda/runtime/device_contexts.hpp"

#include "backends/cuda/runtime/devices.hpp"

namespace truevec::detail::cuda {
namespace {

/// Nothing for a context that is null, or has been reset.
std::optional<int> device_of(CUcontext context) {
  if (context == nullptr) return std::nullopt;
  const Binding bound(context);
  CUdevice device = 0;  // a CUdevice is the device's number
  if (driver().context_device(&device) != CUDA_SUCCESS) return std::nullopt;
  return device;
}

/// Null for a default stream, and for a green context's under drivers that cannot tell.
CUcontext context_of(cudaStream_t stream) {
  CUcontext context = nullptr;
  if (is_default_stream(stream)) return nullptr;
  return driver().stream_context(stream, &context) == CUDA_SUCCESS ? context : nullptr;
}

/// It is kept until exit, as the runtime keeps it.
CUcontext primary_context(int device) {
  CUdevice handle = 0;
  CUcontext context = nullptr;
  check(driver().get_device(&handle, device), "find the CUDA device");
  check(driver().retain_primary(&context, handle), "start the CUDA device");
  return context;
}

/// Only a stream can be asked, and the caller's may be capturing.
bool is_green(CUcontext context) {
  static const auto green_context_of =
      find_in_driver<PFN_cuStreamGetGreenCtx_v12040>("cuStreamGetGreenCtx", 12040);
  if (green_context_of == nullptr) return false;
  const Binding bound(context);
  CUgreenCtx green = nullptr;
  return green_context_of(make_stream(context).get(), &green) == CUDA_SUCCESS && green != nullptr;
}

/// `callers` may be null, or on another device.
DeviceContexts contexts_on(int device, CUcontext callers) {
  if (device_of(callers) == device) {
    return {device, callers, is_green(callers) ? primary_context(device) : callers};
  }
  CUcontext primary = primary_context(device);
  return {device, primary, primary};
}

}  // namespace

CUcontext DeviceContexts::for_default_stream() const {
  CUcontext current = current_context();
  return current == home || device_of(current) == device ? current : home;
}

DeviceContexts choose_contexts(std::optional<int> device, std::optional<void*> stream) {
  try {
    const int chosen = choose_device(device);
    const OutsideCapture outside;
    CUcontext owner = context_of(static_cast<cudaStream_t>(stream.value_or(nullptr)));
    const int used = device_of(owner).value_or(chosen);
    if (device && used != chosen) {
      throw Error(ErrorCode::invalid_argument, "the stream is on GPU " + std::to_string(used) +
                                                   ", not on GPU " + std::to_string(chosen));
    }
    const DeviceContexts contexts = contexts_on(used, owner != nullptr ? owner : current_context());
    const Binding bound(contexts.home);
    check_kernels_run();
    return contexts;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::invalid_argument) throw;
    throw Error(ErrorCode::no_device, error.what());
  }
}

bool is_default_stream(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

void FinishStream::operator()(cudaStream_t stream) const noexcept {
  release_in(context, [&] {
    failed(cudaStreamSynchronize(stream));
    return cudaStreamDestroy(stream);
  });
}

OwnedStream make_stream(CUcontext context) {
  const Binding bound(context);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  return {stream, FinishStream{context}};
}

void clear_now(CUcontext context, void* data, std::size_t bytes) {
  const Binding bound(context);
  const OwnedStream stream = make_stream(context);
  check(cudaMemsetAsync(data, 0, bytes, stream.get()), "clear scratch memory");
  check(cudaStreamSynchronize(stream.get()), "clear scratch memory");
}

}  // namespace truevec::detail::cuda
