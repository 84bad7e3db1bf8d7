#include "backends/cuda/runtime/workspace.hpp"

#include <cstdint>
#include <string>
#include <utility>

namespace truevec::detail::cuda {
namespace {

/// The pool keeps this fraction of the GPU's memory between calls, since mapping it again takes
/// longer than most calls do.
constexpr std::size_t kept_fraction = 16;

cudaMemPool_t make_pool(int device) {
  const OutsideCapture outside;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the size of the GPU's memory");
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  std::uint64_t kept = total / kept_fraction;
  failed(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
  return pool;
}

}  // namespace

DeviceWorkspace::~DeviceWorkspace() {
  if (fault_ != nullptr) release_in(home_, [&] { return cudaFreeHost(fault_); });
  if (pool_ != nullptr) release_in(home_, [&] { return cudaMemPoolDestroy(pool_); });
}

Allocation DeviceWorkspace::allocate(cudaStream_t stream, std::size_t bytes) {
  if (pool_ == nullptr) pool_ = make_pool(device_);
  void* data = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, pool_, stream);
  if (status != cudaSuccess) {
    check(status, ("allocate " + std::to_string(bytes) + " bytes of GPU memory").c_str());
  }
  return {data, [stream, context = current_context()](void* owned) {
            release_in(context, [&] { return cudaFreeAsync(owned, stream); });
          }};
}

int* DeviceWorkspace::fault() {
  if (fault_ == nullptr) {
    const OutsideCapture outside;
    const Binding bound(home_);
    void* flag = nullptr;
    check(cudaHostAlloc(&flag, sizeof *fault_, cudaHostAllocPortable | cudaHostAllocMapped),
          "allocate pinned memory");
    fault_ = new (flag) int(0);
  }
  return fault_;
}

bool DeviceWorkspace::take_fault() { return fault_ != nullptr && std::exchange(*fault_, 0) != 0; }

void* Arena::take_bytes(std::size_t bytes) {
  const std::size_t rounded = (bytes + 255) / 256 * 256;
  if (rounded <= DeviceWorkspace::spare_bytes - spare_used_) {
    return workspace_.spare() + std::exchange(spare_used_, spare_used_ + rounded);
  }
  return allocations_.emplace_back(workspace_.allocate(stream_, bytes)).get();
}

}  // namespace truevec::detail::cuda
