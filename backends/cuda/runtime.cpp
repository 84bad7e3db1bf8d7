#include "backends/cuda/runtime.hpp"

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

#include <array>

namespace truevec::detail::cuda {
namespace {

// Releasing cannot throw, and fails harmlessly once the CUDA runtime has shut down at exit.
void release_on(int device, const auto& release) noexcept {
  try {
    const OnDevice current(device);
    failed(release());
  } catch (const Error&) {
    return;
  }
}

/// What the driver knows of an address. All is zero for pageable memory.
struct PointerFacts {
  CUmemorytype type{};
  unsigned managed = 0;
  CUdeviceptr mapped = 0;
  /// The one allocation or registration that holds it, which the runtime does not tell.
  CUdeviceptr range_start = 0;
  std::size_t range_size = 0;
};

PointerFacts look_up(const void* address) {
  // Found at run time, so that programs start without a driver.
  static const auto get_attributes = [] {
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuPointerGetAttributes", &function, 12000,
                                           cudaEnableDefault, nullptr),
          "find cuPointerGetAttributes");
    return reinterpret_cast<decltype(&cuPointerGetAttributes)>(function);
  }();
  CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                  CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                  CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  PointerFacts facts;
  void* places[] = {&facts.type, &facts.managed, &facts.mapped, &facts.range_start,
                    &facts.range_size};
  const CUresult status =
      get_attributes(std::size(wanted), wanted, places, reinterpret_cast<CUdeviceptr>(address));
  return status == CUDA_SUCCESS ? facts : PointerFacts{};
}

/// A queue: a stream with its own scratch memory.
class Stream {
 public:
  /// Without a stream to borrow, it makes one that does not wait for CUDA's default stream.
  Stream(int device, std::optional<void*> borrowed, Allocation scratch)
      : device_(device), owned_(!borrowed), scratch_(std::move(scratch)) {
    if (borrowed) {
      stream_ = static_cast<cudaStream_t>(*borrowed);
    } else {
      check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a CUDA stream");
    }
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (owned_) release_on(device_, [&] { return cudaStreamDestroy(stream_); });
  }

  /// For queueing work now.
  cudaStream_t use() {
    busy_ = true;
    return stream_;
  }

  /// For others, who may then queue work at any time.
  cudaStream_t share() {
    shared_ = true;
    return stream_;
  }

  /// Asking CUDA about an empty stream takes as long as moving 80 kB over the link.
  void wait() {
    if (!busy_ && !shared_) return;
    const OnDevice current(device_);
    check(cudaStreamSynchronize(stream_), "finish the work queued on the GPU");
    busy_ = false;
  }

  [[nodiscard]] void* scratch() const { return scratch_.get(); }

 private:
  int device_;
  bool owned_;
  bool shared_ = !owned_;
  bool busy_ = false;
  cudaStream_t stream_ = nullptr;
  /// Freeing it waits for the stream's work.
  Allocation scratch_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Kernels& kernels, int device, std::optional<void*> borrowed)
      : Backend(kernels.name, kernels.exact, Memory::device), kernels_(kernels), device_(device) {
    const OnDevice current(device);
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device),
          "count the GPU's multiprocessors");
    check(cudaDeviceGetAttribute(&compute_major_, cudaDevAttrComputeCapabilityMajor, device),
          "read the GPU's generation");
    scratch_bytes_ = kernels.scratch_bytes(multiprocessors_);
    open(main_queue, borrowed);
  }

  Allocation allocate(Placement placement, std::size_t bytes) override {
    const OnDevice current(device_);
    const bool pinned = placement == Placement::pinned;
    const std::string action = "allocate " + std::to_string(bytes) + " bytes of " +
                               (pinned ? "pinned" : "GPU") + " memory";
    void* data = nullptr;
    check(pinned ? cudaHostAlloc(&data, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
                 : cudaMalloc(&data, bytes),
          action.c_str());
    // Both ways of freeing wait for the work queued on the device.
    return {data, [pinned, device = device_](void* owned) {
              release_on(device, [&] { return pinned ? cudaFreeHost(owned) : cudaFree(owned); });
            }};
  }

  void map(Queue queue, const MapCall& call) override {
    const OnDevice current(device_);
    kernels_.map(launch_on(queue), call);
  }

  void reduce(Queue queue, const ReduceCall& call) override {
    const OnDevice current(device_);
    kernels_.reduce(launch_on(queue), call);
  }

  void copy(Queue queue, void* to, const void* from, std::size_t bytes) override {
    const OnDevice current(device_);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, launch_on(queue).stream),
          "copy between host and GPU");
  }

  void wait(Queue queue) override {
    if (streams_[queue]) streams_[queue]->wait();
  }

  void* device_address(const void* host, std::size_t bytes) override {
    const OnDevice current(device_);
    // A driver call needs the device bound to this thread, which only a runtime call does.
    check(cudaSetDevice(device_), "select the CUDA device");
    const PointerFacts facts = look_up(host);
    if (facts.type == CU_MEMORYTYPE_DEVICE && facts.managed == 0) {
      throw Error(ErrorCode::invalid_argument,
                  "an array given as host memory is in GPU memory; view it with Memory::device");
    }
    const bool pinned = facts.type == CU_MEMORYTYPE_HOST && facts.managed == 0 &&
                        facts.mapped - facts.range_start + bytes <= facts.range_size;
    return pinned ? reinterpret_cast<void*>(facts.mapped) : nullptr;
  }

  [[nodiscard]] void* stream() const override { return streams_[main_queue]->share(); }

  void begin_stage(const char* stage) override { nvtxRangePushA(stage); }
  void end_stage() override { nvtxRangePop(); }

 private:
  void open(Queue queue, std::optional<void*> borrowed) {
    auto stream =
        std::make_unique<Stream>(device_, borrowed, allocate(Placement::compute, scratch_bytes_));
    check(cudaMemsetAsync(stream->scratch(), 0, scratch_bytes_, stream->use()),
          "clear scratch memory");
    streams_[queue] = std::move(stream);
  }

  Launch launch_on(Queue queue) {
    if (!streams_[queue]) open(queue, std::nullopt);
    return {streams_[queue]->use(), streams_[queue]->scratch(), scratch_bytes_, multiprocessors_,
            compute_major_};
  }

  Kernels kernels_;
  int device_;
  int multiprocessors_ = 0;
  int compute_major_ = 0;
  std::size_t scratch_bytes_ = 0;
  std::array<std::unique_ptr<Stream>, 1 + pipeline_queues> streams_;
};

}  // namespace

std::unique_ptr<Backend> create_backend(const Kernels& kernels, std::optional<int> device,
                                        const ContextOptions& options) {
  return std::make_unique<CudaBackend>(kernels, choose_device(device), options.stream);
}

}  // namespace truevec::detail::cuda
