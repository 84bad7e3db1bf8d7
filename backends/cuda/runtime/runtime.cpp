#include "backends/cuda/runtime/runtime.hpp"

#include <nvtx3/nvToolsExt.h>

#include <array>

#include "backends/cuda/runtime/device_contexts.hpp"
#include "backends/cuda/runtime/pinned.hpp"

namespace truevec::detail::cuda {
namespace {

/// One binding for many calls. Threads that set and clear their context at each call would queue up
/// in the driver.
class LongBinding {
 public:
  explicit LongBinding(CUcontext context) : bound_(context) { held = true; }
  LongBinding(const LongBinding&) = delete;
  LongBinding& operator=(const LongBinding&) = delete;
  ~LongBinding() { held = false; }

  static inline thread_local bool held = false;

 private:
  Binding bound_;
};

class Stream {
 public:
  /// Without a stream to borrow, it makes one in `context`.
  Stream(const DeviceContexts& contexts, CUcontext context, std::optional<void*> borrowed)
      : contexts_(contexts),
        context_(context),
        owned_(borrowed ? OwnedStream(nullptr, {context}) : make_stream(context)),
        stream_(static_cast<cudaStream_t>(borrowed.value_or(owned_.get()))),
        shared_(borrowed.has_value()) {}

  /// Hold this round every CUDA call on the stream.
  [[nodiscard]] std::optional<Binding> bind() const {
    if (LongBinding::held) return std::nullopt;
    return std::make_optional<Binding>(is_default_stream(stream_) ? contexts_.for_default_stream()
                                                                  : context_);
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
    const std::optional<Binding> bound = bind();
    check(cudaStreamSynchronize(stream_), "finish the work queued on the GPU");
    busy_ = false;
  }

 private:
  DeviceContexts contexts_;
  CUcontext context_;
  OwnedStream owned_;
  cudaStream_t stream_;
  bool shared_;
  bool busy_ = false;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Kernels& kernels, const DeviceContexts& contexts, std::optional<void*> borrowed,
              bool may_use_pools)
      : Backend(kernels.name, kernels.exact, Memory::device),
        kernels_(kernels),
        contexts_(contexts) {
    const Binding bound(contexts.home);
    const auto attribute = [&](cudaDeviceAttr which) {
      int value = 0;
      check(cudaDeviceGetAttribute(&value, which, contexts.device), "read the GPU's properties");
      return value;
    };
    gpu_ = {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrComputeCapabilityMajor),
            attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor)};
    scratch_bytes_ = kernels.scratch_bytes(gpu_.multiprocessors);
    // Aligned for any type, since the workspace's fixed memory follows it.
    scratch_bytes_ = (scratch_bytes_ + 255) / 256 * 256;
    const std::size_t fixed_bytes = DeviceWorkspace::fixed_bytes(scratch_bytes_);
    fixed_ = allocate(Placement::compute, fixed_bytes);
    streams_[main_queue] = std::make_unique<Stream>(contexts_, contexts.main, borrowed);
    clear_now(contexts.main, fixed_.get(), fixed_bytes);
    workspace_.emplace(contexts.device, contexts.home, fixed_.get(), scratch_bytes_,
                       may_use_pools && attribute(cudaDevAttrMemoryPoolsSupported) != 0);
  }

  Allocation allocate(Placement placement, std::size_t bytes) override {
    const Binding bound(contexts_.home);
    const bool pinned = placement == Placement::pinned;
    const std::string action = "allocate " + std::to_string(bytes) + " bytes of " +
                               (pinned ? "pinned" : "GPU") + " memory";
    void* data = nullptr;
    check(pinned ? cudaHostAlloc(&data, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
                 : cudaMalloc(&data, bytes),
          action.c_str());
    // CUDA says only that freeing may wait for queued work; we assume that it does, as it always
    // has. cudaDeviceSynchronize would make sure, but would spoil any capture that is under way.
    return {data, [pinned, context = contexts_.home](void* owned) {
              release_in(context, [&] { return pinned ? cudaFreeHost(owned) : cudaFree(owned); });
            }};
  }

  void map(Queue queue, const MapJob& job) override {
    enqueue(queue, [&](const Launch& launch) { kernels_.map(launch, job); });
  }

  void reduce(const ReduceJob& job) override { enqueue_with_scratch(kernels_.reduce, job); }
  void scan(const ScanJob& job) override { enqueue_with_scratch(kernels_.scan, job); }

  void matmul(const MatmulJob& product) override {
    kernels_.matmul != nullptr ? enqueue_with_scratch(kernels_.matmul, product)
                               : Backend::matmul(product);
  }

  bool fuse(const LayerJob& job) override {
    bool fused = false;
    enqueue_with_scratch(
        [&](const Launch& launch, const LayerJob& part) {
          fused = kernels_.fuse != nullptr && kernels_.fuse(launch, part);
        },
        job);
    return fused;
  }

  void step(const StepJob& job) override {
    enqueue(main_queue, [&](const Launch& launch) {
      if (kernels_.step == nullptr || !kernels_.step(launch, job)) Backend::step(job);
    });
  }

  void train(const TrainingJob& job) override {
    if (kernels_.train == nullptr) return Backend::train(job);
    enqueue(main_queue, [&](const Launch& launch) { kernels_.train(launch, job); });
  }

  Allocation scratch(std::size_t bytes) override {
    Allocation allocation;
    enqueue(main_queue,
            [&](const Launch& launch) { allocation = workspace_->allocate(launch.stream, bytes); });
    return allocation;
  }

  int* overflow_flag() override {
    const Binding bound(contexts_.home);
    return workspace_->fault(Fault::overflow);
  }

  void copy(Queue queue, void* to, const void* from, std::size_t bytes) override {
    enqueue(queue, [&](const Launch& launch) {
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, launch.stream),
            "copy between host and GPU");
    });
  }

  void wait(Queue queue) override {
    if (streams_[queue]) streams_[queue]->wait();
    if (queue == main_queue) workspace_->throw_fault();
  }

  void on_pipeline_queues(const std::function<void()>& work) override {
    const LongBinding bound(contexts_.home);
    work();
  }

  void* device_address(const void* host, std::size_t bytes) override {
    const Binding bound(contexts_.home);
    return pinned_address(host, bytes);
  }

  [[nodiscard]] void* stream() const override { return streams_[main_queue]->share(); }

  void begin_stage(const char* stage) override { nvtxRangePushA(stage); }
  void end_stage() override { nvtxRangePop(); }

 private:
  /// Calls `work` with the queue's Launch, in the queue's CUDA context.
  void enqueue(Queue queue, const auto& work) {
    if (!streams_[queue])
      streams_[queue] = std::make_unique<Stream>(contexts_, contexts_.home, std::nullopt);
    Stream& stream = *streams_[queue];
    const std::optional<Binding> bound = stream.bind();
    work(Launch{gpu_, stream.use(), nullptr, scratch_bytes_, &*workspace_});
  }

  /// The same on the main queue, for kernels that use scratch memory.
  void enqueue_with_scratch(const auto& kernels, const auto& job) {
    enqueue(main_queue, [&](Launch launch) {
      launch.scratch = workspace_->begin_call(launch.stream);
      kernels(launch, job);
    });
  }

  Kernels kernels_;
  DeviceContexts contexts_;
  Gpu gpu_{};
  std::size_t scratch_bytes_ = 0;
  /// These die after the streams, whose work may still use them.
  Allocation fixed_;
  std::optional<DeviceWorkspace> workspace_;
  std::array<std::unique_ptr<Stream>, 1 + pipeline_queues> streams_;
};

}  // namespace

std::unique_ptr<Backend> create_backend(const Kernels& kernels, std::optional<int> device,
                                        const ContextOptions& options, bool may_use_pools) {
  const DeviceContexts contexts = choose_contexts(device, options.stream);
  const OutsideCapture outside;
  return std::make_unique<CudaBackend>(kernels, contexts, options.stream, may_use_pools);
}

}  // namespace truevec::detail::cuda
