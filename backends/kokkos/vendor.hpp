#pragma once

// What Kokkos has no portable call for. A space works without a specialisation, less fully.
// Those that need Kokkos running are called inside `guarded`, unless they select its GPU.

#include <Kokkos_Core.hpp>
#include <optional>
#include <string>

#include "backends/kokkos/cuda_contexts.hpp"
#include "truevec/detail/allocation.hpp"
#include "truevec/devices.hpp"
#include "truevec/error.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/runtime/binding.hpp"
#include "backends/cuda/runtime/pinned.hpp"
#endif

namespace truevec::detail::kokkos {

template <class Space>
struct Vendor {
  /// The space's device, or why it has none. It does not start Kokkos.
  static Device describe() {
    Device device;
    device.name = std::string("Kokkos ") + Space::name();
    device.usable = true;
    return device;
  }

  /// Throws if a graph is being captured on `stream`, or without one on Kokkos's own.
  static void refuse_capture(std::optional<void*> /*stream*/) {}

  static bool is_capturing(const Space& /*instance*/) { return false; }

  /// The instance that queues work on `stream`, which is CUDA's if it is given.
  static Space instance(std::optional<void*> /*stream*/) { return Space(); }
  static void* stream(const Space& /*instance*/) { return nullptr; }

  /// Whether the device has memory to spare for another instance.
  static bool has_room() { return true; }

  /// As Backend::device_address.
  static void* device_address(const void* /*host*/, std::size_t /*bytes*/) { return nullptr; }

  /// Memory that is taken and released in the order of the instance's work; null if the device has
  /// no such pool.
  static Allocation allocate_in_order(const Space& /*instance*/, std::size_t /*bytes*/) {
    return nullptr;
  }

  /// Runs `launch`, and throws if a kernel of it was refused.
  static void check_launches(const auto& launch) { launch(); }
};

#ifdef KOKKOS_ENABLE_CUDA
/// Compiled for the GPUs that Kokkos was. On any other, Kokkos::initialize would abort.
template <class = void>
__global__ void probe() {}

template <>
struct Vendor<Kokkos::Cuda> {
  static Device describe() {
    const int number = Kokkos::is_initialized() ? Kokkos::Cuda().cuda_device() : 0;
    Device device;
    cudaDeviceProp gpu{};
    cudaFuncAttributes attributes{};
    cudaError_t status = cudaGetDeviceProperties(&gpu, number);
    if (status == cudaSuccess) {
      const cuda::Binding callers;
      if (Kokkos::is_initialized()) status = cudaSetDevice(number);
      if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, probe<>);
    }
    if (cuda::failed(status)) {
      device.reason = std::string("Kokkos was built for CUDA: ") + cudaGetErrorString(status);
      return device;
    }
    int kilohertz = 0;
    cuda::failed(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, number));
    device.name = std::string("Kokkos Cuda: ") + gpu.name;
    device.usable = true;
    device.gpu = GpuProperties{gpu.major,
                               gpu.minor,
                               gpu.multiProcessorCount,
                               gpu.totalGlobalMem,
                               gpu.totalConstMem,
                               gpu.sharedMemPerBlock,
                               gpu.warpSize,
                               gpu.maxThreadsPerBlock,
                               std::to_array(gpu.maxThreadsDim),
                               std::to_array(gpu.maxGridSize),
                               2e3 * kilohertz * gpu.memoryBusWidth / 8};
    return device;
  }

  /// Kokkos waits when it starts or takes a stream over, and aborts if a capture forbids that.
  static void refuse_capture(std::optional<void*> stream) {
    if (!stream && !Kokkos::is_initialized()) return;
    const OnKokkosGpu selected;
    auto capture = cudaStreamCaptureStatusNone;
    const cudaError_t status = cudaStreamIsCapturing(
        stream ? static_cast<cudaStream_t>(*stream) : Kokkos::Cuda().cuda_stream(), &capture);
    const bool joins_one = cuda::failed(status) && status == cudaErrorStreamCaptureImplicit;
    if (joins_one || capture != cudaStreamCaptureStatusNone) {
      throw Error(ErrorCode::invalid_argument,
                  "a kokkos context cannot be made while its stream captures a graph; make it "
                  "before the capture begins");
    }
    cuda::check(status, "look at the stream");
  }

  static bool is_capturing(const Kokkos::Cuda& instance) {
    auto capture = cudaStreamCaptureStatusNone;
    cuda::check(cudaStreamIsCapturing(instance.cuda_stream(), &capture), "look at the stream");
    return capture != cudaStreamCaptureStatusNone;
  }

  static Kokkos::Cuda instance(std::optional<void*> stream) {
    const Kokkos::Cuda common;
    if (!stream) return common;
    const Kokkos::Cuda borrowed(static_cast<cudaStream_t>(*stream));
    if (borrowed.cuda_device() != common.cuda_device()) {
      throw Error(ErrorCode::invalid_argument, "the stream is not on the GPU that Kokkos uses");
    }
    return borrowed;
  }

  static void* stream(const Kokkos::Cuda& instance) { return instance.cuda_stream(); }

  /// An instance takes a few MiB, and kernels that are not loaded yet need some too.
  static bool has_room() {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda::check(cudaMemGetInfo(&free, &total), "read the GPU's free memory");
    return free > std::size_t{128} << 20;
  }

  static void* device_address(const void* host, std::size_t bytes) {
    const OnKokkosGpu selected;
    return cuda::pinned_address(host, bytes);
  }

  static Allocation allocate_in_order(const Kokkos::Cuda& instance, std::size_t bytes) {
    cudaStream_t queue = instance.cuda_stream();
    void* memory = nullptr;
    const cudaError_t status = cudaMallocAsync(&memory, bytes, queue);
    if (cuda::failed(status) && status == cudaErrorNotSupported) return nullptr;
    cuda::check(status, "allocate scratch memory on the GPU");
    return {memory, [queue, context = cuda::current_context()](void* owned) {
              cuda::release_in(context, [&] { return cudaFreeAsync(owned, queue); });
            }};
  }

  /// Kokkos does not look. An error that the caller left is neither ours to report nor to clear.
  static void check_launches(const auto& launch) {
    const cudaError_t before = cudaPeekAtLastError();
    launch();
    const cudaError_t after = cudaPeekAtLastError();
    if (after != before) cuda::check(after, "start a Kokkos kernel");
  }
};
#endif

}  // namespace truevec::detail::kokkos
