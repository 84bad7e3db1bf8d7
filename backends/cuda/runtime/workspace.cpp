#include "backends/cuda/runtime/workspace.hpp"

#include <bit>
#include <cstdint>
#include <string>
#include <utility>

#include "core/plan/jobs.hpp"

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
  if (pool_ != nullptr) release_in(home_, [&] { return cudaMemPoolDestroy(pool_); });
}

void* DeviceWorkspace::begin_call(cudaStream_t stream) {
  const std::optional<Capture> capture = Capture::on(stream);
  if (!capture) return fixed_ = own_;
  if (!capture_ || capture_->id != capture->id) {
    const SharedMemory memory = lend(home_, Placement::compute, fixed_bytes(scratch_bytes_));
    fault();
    capture->keep(fault_);
    capture->keep(memory);
    capture_ = capture;
    graphs_ = memory.get();
  }
  return fixed_ = graphs_;
}

Allocation DeviceWorkspace::allocate(cudaStream_t stream, std::size_t bytes) {
  if (const std::optional<Capture> capture = has_pools_ ? std::nullopt : Capture::on(stream)) {
    // Few sizes, so that what one graph leaves suits another.
    const SharedMemory memory = lend(home_, Placement::compute, std::bit_ceil(bytes));
    capture->keep(memory);
    return {memory.get(), [](void* /*owned by the graph*/) {}};
  }
  if (has_pools_ && pool_ == nullptr) pool_ = make_pool(device_);
  void* data = nullptr;
  const cudaError_t status =
      has_pools_ ? cudaMallocFromPoolAsync(&data, bytes, pool_, stream) : cudaMalloc(&data, bytes);
  if (status != cudaSuccess) {
    check(status, ("allocate " + std::to_string(bytes) + " bytes of GPU memory").c_str());
  }
  return {data, [stream, context = current_context(), in_order = has_pools_](void* owned) {
            release_in(context,
                       [&] { return in_order ? cudaFreeAsync(owned, stream) : cudaFree(owned); });
          }};
}

int* DeviceWorkspace::fault(Fault kind) {
  if (fault_ == nullptr) fault_ = lend(home_, Placement::pinned, 2 * sizeof(int));
  return static_cast<int*>(fault_.get()) + static_cast<int>(kind);
}

void DeviceWorkspace::throw_fault() {
  if (fault_ == nullptr) return;
  const bool overflow = std::exchange(*fault(Fault::overflow), 0) != 0;
  if (std::exchange(*fault(), 0) != 0) throw bad_indices_error();
  if (overflow) throw overflow_error();
}

void* Arena::take_bytes(std::size_t bytes) {
  const std::size_t rounded = (bytes + 255) / 256 * 256;
  if (rounded <= DeviceWorkspace::spare_bytes - spare_used_) {
    return workspace_.spare() + std::exchange(spare_used_, spare_used_ + rounded);
  }
  return allocations_.emplace_back(workspace_.allocate(stream_, bytes)).get();
}

}  // namespace truevec::detail::cuda
