#include <cub/version.cuh>

#include "perf/harness/cuda.hpp"
#include "perf/harness/site.hpp"

namespace truevec::perf {
namespace {

/// Reads `zeros`, which pushes everything else out of the L2 cache and leaves nothing dirty there.
__global__ void flush_kernel(uint4* zeros, std::size_t count) {
  unsigned seen = 0;
  for (std::size_t i = thread_index(); i < count; i += thread_count()) {
    const uint4 word = zeros[i];
    seen |= word.x | word.y | word.z | word.w;
  }
  if (seen != 0) zeros->x = seen;  // Never true, but the compiler cannot know.
}

template <class T>
__global__ void generate_kernel(T* first, std::ptrdiff_t stride,
                                const __grid_constant__ Sequence sequence) {
  const std::size_t i = thread_index();
  if (i < sequence.size) first[static_cast<std::ptrdiff_t>(i) * stride] = sequence.at<T>(i);
}

/// Counts the wrong elements; with nowhere to count them, poisons them all.
template <class T>
__global__ void inspect_kernel(Operands operands, unsigned long long* wrong) {
  if (thread_index() >= operands.size) return;
  const OutputElement<T> element(operands, thread_index());
  if (wrong == nullptr) return element.poison();
  if (!element.is_right()) atomicAdd(wrong, 1);
}

std::shared_ptr<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return {event, cudaEventDestroy};
}

class DeviceSite : public Site {
 public:
  explicit DeviceSite(cudaStream_t stream) : stream_(stream) {
    check(cudaMemsetAsync(zeros_.get(), 0, flush_words * sizeof(uint4), stream_), "clearing");
    flush(500);  // An idle GPU takes a while to raise its clock.
    wait_for(stream_);
  }

  void* stream() const override { return stream_; }

  /// The flush also keeps the GPU busy while the host queues the call, so that no launch delay is
  /// timed. A sample in which the host was too slow for that is taken again behind a longer flush.
  /// A call that waits for the GPU can never be in time, and its last sample stands.
  double seconds(const Call& call) override {
    for (const int passes : {1, 4, 16}) {
      flush(passes);
      check(cudaEventRecord(start_.get(), stream_), "recording an event");
      call();
      check(cudaEventRecord(stop_.get(), stream_), "recording an event");
      const bool in_time = cudaEventQuery(start_.get()) == cudaErrorNotReady;
      cudaGetLastError();
      wait_for(stream_);
      if (in_time) break;
    }
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading the timer");
    return milliseconds * 1e-3;
  }

  void copy_bytes(void* to, const void* from, std::size_t bytes) override {
    queue_copy(to, from, bytes, stream_);
    wait_for(stream_);
  }

  void poison(const Operands& operands) override { inspect(operands, nullptr); }

  std::size_t count_wrong(const Operands& operands) override {
    unsigned long long wrong = 0;
    copy_bytes(wrong_.get(), &wrong, sizeof wrong);
    inspect(operands, wrong_.get());
    copy_bytes(&wrong, wrong_.get(), sizeof wrong);
    return wrong;
  }

 private:
  static constexpr std::size_t flush_words = (std::size_t{256} << 20) / sizeof(uint4);

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return allocate_device<char>(bytes);
  }

  void generate(void* first, const Placement& place, const Sequence& sequence) override {
    visit_type(place.type, [&](auto element) {
      generate_kernel<<<blocks_for(place.size), block_threads, 0, stream_>>>(
          static_cast<decltype(element)*>(first), place.stride, sequence);
    });
    finish();
  }

  void inspect(const Operands& operands, unsigned long long* wrong) {
    visit_type(operands.type, [&](auto element) {
      inspect_kernel<decltype(element)>
          <<<blocks_for(operands.size), block_threads, 0, stream_>>>(operands, wrong);
    });
    finish();
  }

  void finish() {
    check_launch();
    wait_for(stream_);
  }

  void flush(int passes) {
    for (int pass = 0; pass < passes; ++pass) {
      flush_kernel<<<blocks_for(flush_words / 8), block_threads, 0, stream_>>>(zeros_.get(),
                                                                               flush_words);
    }
    check_launch();
  }

  cudaStream_t stream_;
  std::shared_ptr<uint4> zeros_ = allocate_device<uint4>(flush_words);
  std::shared_ptr<unsigned long long> wrong_ = allocate_device<unsigned long long>(1);
  std::shared_ptr<CUevent_st> start_ = make_event();
  std::shared_ptr<CUevent_st> stop_ = make_event();
};

std::string version_text(int major, int minor) {
  return std::to_string(major) + "." + std::to_string(minor);
}

}  // namespace

std::shared_ptr<void> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return std::shared_ptr<CUstream_st>(stream, cudaStreamDestroy);
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating pinned memory");
  return {memory, cudaFreeHost};
}

std::unique_ptr<Site> make_device_site(void* stream) {
  return std::make_unique<DeviceSite>(static_cast<cudaStream_t>(stream));
}

std::string describe_cuda() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return "runtime " + version_text(CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10) +
         ", driver " + (driver == 0 ? "none" : version_text(driver / 1000, driver % 1000 / 10)) +
         ", CUB " + version_text(CUB_VERSION / 100'000, CUB_VERSION / 100 % 1000);
}

}  // namespace truevec::perf
