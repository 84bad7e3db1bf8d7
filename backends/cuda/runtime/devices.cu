#include "backends/cuda/runtime/architectures.hpp"
#include "backends/cuda/runtime/devices.hpp"
#include "backends/cuda/runtime/status.hpp"

namespace truevec::detail::cuda {
namespace {

/// Compiled for the same architectures as every other kernel.
__global__ void probe() {}

int count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (!failed(status)) return count;
  int driver = 0;
  const bool no_driver = failed(cudaDriverGetVersion(&driver)) || driver == 0;
  throw Error(ErrorCode::no_device,
              no_driver ? "no NVIDIA driver is installed" : cudaGetErrorString(status));
}

double peak_bandwidth(int device, int bus_bits) {
  int kilohertz = 0;
  check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, device),
        "read the GPU's memory clock");
  return 2 * (kilohertz * 1e3) * (bus_bits / 8.0);  // two transfers in each cycle
}

Device describe(const std::string& backend, int number) {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, number), "read the GPU's properties");
  Device device;
  device.id = backend + ":" + std::to_string(number);
  // Trying a kernel would be surer, but would take memory on every GPU that is only listed.
  device.usable =
      can_run(gpu.major * 100 + gpu.minor * 10, {__CUDA_ARCH_LIST__}, TRUEVEC_LEAST_PTX);
  if (device.usable) {
    device.name = gpu.name;
  } else {
    device.reason = "this build has no code for " + std::string(gpu.name) +
                    "; build with CUDAARCHS=" + std::to_string(gpu.major * 10 + gpu.minor);
  }
  device.gpu = GpuProperties{.compute_major = gpu.major,
                             .compute_minor = gpu.minor,
                             .multiprocessors = gpu.multiProcessorCount,
                             .global_memory = gpu.totalGlobalMem,
                             .constant_memory = gpu.totalConstMem,
                             .shared_memory_per_block = gpu.sharedMemPerBlock,
                             .warp_size = gpu.warpSize,
                             .max_threads_per_block = gpu.maxThreadsPerBlock,
                             .max_block = std::to_array(gpu.maxThreadsDim),
                             .max_grid = std::to_array(gpu.maxGridSize),
                             .peak_bandwidth = peak_bandwidth(number, gpu.memoryBusWidth)};
  return device;
}

}  // namespace

std::vector<Device> list_devices(const std::string& backend) {
  try {
    std::vector<Device> all(count_devices());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = describe(backend, static_cast<int>(i));
    return all;
  } catch (const Error& error) {
    Device none;
    none.id = backend;
    none.reason = error.what();
    return {none};
  }
}

int choose_device(std::optional<int> wanted) {
  const int count = count_devices();
  int device = wanted.value_or(0);
  if (!wanted) check(cudaGetDevice(&device), "get the current CUDA device");
  if (device >= count) {
    throw Error(ErrorCode::no_device,
                "the CUDA devices are numbered 0 to " + std::to_string(count - 1));
  }
  return device;
}

void check_kernels_run() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(probe)),
        "run this build's kernels on the GPU");
}

}  // namespace truevec::detail::cuda
