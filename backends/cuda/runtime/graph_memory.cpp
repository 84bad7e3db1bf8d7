#include "backends/cuda/runtime/graph_memory.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>

#include "backends/cuda/runtime/device_contexts.hpp"

namespace truevec::detail::cuda {
namespace {

/// CUDA never gives two allocations one number. 0 for memory that a reset of its context took.
unsigned long long buffer_id(void* data) {
  unsigned long long id = 0;
  const CUresult status = driver().pointer_attribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                                     reinterpret_cast<CUdeviceptr>(data));
  return status == CUDA_SUCCESS ? id : 0;
}

struct Block {
  CUcontext home;
  Placement placement;
  std::size_t bytes;
  void* data = nullptr;
  unsigned long long id = 0;
};

/// Blocks move between lists, so that giving one back allocates nothing.
struct Idle {
  std::mutex mutex;
  std::list<Block> blocks;

  /// Never destroyed, since a graph may end at exit.
  static Idle& get() {
    static auto* const idle = new Idle;
    return *idle;
  }

  std::list<Block> take(const Block& like) {
    const std::lock_guard lock(mutex);
    std::list<Block> taken;
    for (auto at = blocks.begin(); at != blocks.end() && taken.empty();) {
      const auto block = at++;
      if (block->home != like.home || block->placement != like.placement ||
          block->bytes != like.bytes)
        continue;
      taken.splice(taken.end(), blocks, block);
      if (buffer_id(block->data) != block->id) taken.clear();
    }
    return taken;
  }
};

}  // namespace

SharedMemory lend(CUcontext home, Placement placement, std::size_t bytes) {
  const OutsideCapture outside;
  const Binding bound(home);
  const bool pinned = placement == Placement::pinned;
  std::list<Block> held = Idle::get().take({home, placement, bytes});
  if (held.empty()) {
    Block& block = held.emplace_back(Block{home, placement, bytes});
    check(pinned ? cudaHostAlloc(&block.data, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
                 : cudaMalloc(&block.data, bytes),
          "allocate scratch memory");
    block.id = buffer_id(block.data);
  }
  void* const data = held.front().data;
  SharedMemory memory(data, [held = std::move(held)](void* /*data*/) mutable {
    Idle& idle = Idle::get();
    const std::lock_guard lock(idle.mutex);
    idle.blocks.splice(idle.blocks.begin(), held);
  });
  if (pinned) {
    std::memset(data, 0, bytes);
  } else {
    clear_now(home, data, bytes);
  }
  return memory;
}

std::optional<Capture> Capture::on(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  Capture capture{};
  check(cudaStreamGetCaptureInfo(stream, &status, &capture.id, &capture.graph),
        "look at the stream");
  return status == cudaStreamCaptureStatusActive ? std::optional(capture) : std::nullopt;
}

void Capture::keep(SharedMemory memory) const {
  auto held = std::make_unique<SharedMemory>(std::move(memory));
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(
            &object, held.get(), [](void* owned) { delete static_cast<SharedMemory*>(owned); }, 1,
            cudaUserObjectNoDestructorSync),
        "give a graph its memory");
  static_cast<void>(held.release());  // NOLINT(bugprone-unused-return-value): the object has it
  const cudaError_t status = cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
  if (status != cudaSuccess) cudaUserObjectRelease(object);
  check(status, "give a graph its memory");
}

}  // namespace truevec::detail::cuda
