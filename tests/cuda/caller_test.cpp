// The library beside a caller's own CUDA state: queued work, captures, contexts and registered
// memory. It uses only the public API, so it builds against any release.

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <truevec/truevec.hpp>
#include <vector>

namespace {

namespace tv = truevec;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(CUresult status) {
  if (status != CUDA_SUCCESS) throw std::runtime_error("driver error " + std::to_string(status));
}

/// Not linked, so that the program starts, and skips, without a driver.
void* find_in_driver(const char* name, unsigned version) {
  void* function = nullptr;
  check(
      cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableLegacyStream, nullptr));
  if (function == nullptr) throw std::runtime_error(std::string("the driver has no ") + name);
  return function;
}

/// Calls the driver's `name` as that version of CUDA declares it, and throws if it fails.
#define DRIVER(name, version, ...) \
  check(reinterpret_cast<PFN_##name##_v##version>(find_in_driver(#name, version))(__VA_ARGS__))

CUcontext current_context() {
  CUcontext context = nullptr;
  DRIVER(cuCtxGetCurrent, 4000, &context);
  return context;
}

/// Calls a function when it dies.
class Finally {
 public:
  explicit Finally(std::function<void()> undo) : undo_(std::move(undo)) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { EXPECT_NO_THROW(undo_()); }

 private:
  std::function<void()> undo_;
};

Finally make_current(CUcontext context) {
  CUcontext before = current_context();
  DRIVER(cuCtxSetCurrent, 4000, context);
  return Finally([=] { DRIVER(cuCtxSetCurrent, 4000, before); });
}

using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

/// In the current context.
Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, &cudaStreamDestroy};
}

using DeviceMemory = std::unique_ptr<void, decltype(&cudaFree)>;

DeviceMemory device_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, &cudaFree};
}

template <class T>
tv::View<T> view_of(const DeviceMemory& memory, std::size_t size) {
  return {static_cast<T*>(memory.get()), size, 1, tv::Memory::device};
}

/// The code of the Error that making this context throws.
std::optional<tv::ErrorCode> refusal(const std::string& id,
                                     const tv::ContextOptions& options = {}) {
  try {
    const tv::Context context(id, options);
    return std::nullopt;
  } catch (const tv::Error& error) {
    return error.code();
  }
}

int count_gpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

bool all_are(std::span<const float> values, float value) {
  return std::ranges::count(values, value) == std::ssize(values);
}

/// Makes every kind of call. Each must be right, and leave the thread's CUDA context as it was.
void use(tv::Context& context) {
  CUcontext callers = current_context();
  {
    // Enough for the pipeline to use several threads. Every sum is exact on any backend.
    constexpr std::size_t size = 1 << 20;
    std::vector<float> pageable(size, 1);
    tv::Buffer<float> device(context, size);
    tv::PinnedBuffer<float> pinned(context, size);
    EXPECT_EQ(current_context(), callers) << "after allocating";
    tv::fill(context, 2, device);
    EXPECT_EQ(current_context(), callers) << "after a queued call";
    EXPECT_EQ(tv::sum(context, device), 2.0F * size);
    EXPECT_EQ(current_context(), callers) << "after returning a value";
    tv::add(context, device, pageable, pinned);
    tv::copy(context, pinned, device);
    EXPECT_EQ(tv::dot(context, device, pageable), 3.0F * size);
    EXPECT_EQ(tv::sum(context, std::span(pageable).first(100)), 100);
    tv::add(context, device, pinned, pageable);
    EXPECT_TRUE(all_are(pageable, 6));
    EXPECT_EQ(current_context(), callers) << "after calls on host memory";
    tv::fill(context, 0, device);
    context.synchronize();
    EXPECT_EQ(current_context(), callers) << "after waiting";
  }
  EXPECT_EQ(current_context(), callers) << "after freeing";
}

void make_and_use(const std::string& id, std::optional<void*> stream = std::nullopt) {
  CUcontext callers = current_context();
  {
    tv::Context context(id, {.stream = stream});
    EXPECT_EQ(current_context(), callers) << "after making a context";
    use(context);
  }
  EXPECT_EQ(current_context(), callers) << "after destroying a context";
}

/// The parameter is a backend's name. A test starts with GPU 0's primary context current.
class Caller : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::optional<tv::ErrorCode> code = refusal(GetParam());
    if (code == tv::ErrorCode::backend_not_built) GTEST_SKIP() << "this backend was not built";
    if (code) {
      const char* required = std::getenv("TRUEVEC_REQUIRE_GPU");
      ASSERT_STRNE(required, "1") << "this backend has no GPU";
      GTEST_SKIP() << "this backend has no GPU";
    }
    if (tv::Context(GetParam()).stream() == nullptr) GTEST_SKIP() << "it does not run on CUDA";
    check(cudaSetDevice(0));
  }
};

using QueuedWork = Caller;

TEST_P(QueuedWork, ThatWritesPageableMemoryComesFirst) {
  for (const int streams : {0, 1, 4}) {
    tv::Context context(GetParam(), {.pipeline_streams = streams});
    for (const std::size_t size : {100, 16'384, 1 << 20}) {
      SCOPED_TRACE(testing::Message() << streams << " streams, " << size << " elements");
      std::vector<float> x(size);
      std::vector<float> out(size);
      const auto queue_increment = [&] {
        const auto increment_late = [](void* values) {
          std::this_thread::sleep_for(std::chrono::milliseconds(20));
          for (float& value : *static_cast<std::vector<float>*>(values)) ++value;
        };
        check(cudaLaunchHostFunc(static_cast<cudaStream_t>(context.stream()), increment_late, &x));
      };
      // A first call may wait by chance, as it allocates and loads kernels.
      tv::scale(context, 2, x, out);
      EXPECT_EQ(tv::sum(context, x), 0);

      queue_increment();
      EXPECT_EQ(tv::sum(context, x), static_cast<float>(size));
      queue_increment();
      tv::scale(context, 2, x, out);
      EXPECT_TRUE(all_are(out, 4));
      context.synchronize();
    }
  }
}

class Capture : public Caller {
 protected:
  using Graph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

  static constexpr std::array modes{cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed};

  static Graph capture(cudaStream_t stream, cudaStreamCaptureMode mode,
                       const std::function<void()>& work) {
    // CUDA is likely to give the next small allocation what this one leaves behind.
    constexpr std::size_t bytes = 1 << 19;
    check(cudaMemset(device_memory(bytes).get(), 0xff, bytes));
    check(cudaDeviceSynchronize());

    check(cudaStreamBeginCapture(stream, mode));
    EXPECT_NO_THROW(work());
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream, &graph));
    return {graph, &cudaGraphDestroy};
  }

  /// Values that add up to 1. An exact backend gets some that need its second pass, which with the
  /// exchange between blocks is what uses the scratch memory.
  static tv::Buffer<double> adding_up_to_one(tv::Context& context) {
    std::vector<double> x(1 << 18);
    x[x.size() / 2] = 1;
    for (int i = 0; i < 3 && context.is_exact(); ++i) {
      x[i] = std::array{1e300, 1e200, 1e100}[i];
      x[x.size() - 1 - i] = -x[i];
    }
    return tv::upload(context, x);
  }
};

TEST_P(Capture, AContextMadeInOneWorksWithoutTheGraph) {
  const Stream stream = make_stream();
  const DeviceMemory keeps_the_page = device_memory(8);
  for (const cudaStreamCaptureMode mode : modes) {
    std::optional<tv::Context> context;
    const Graph graph = capture(stream.get(), mode, [&] {
      context.emplace(GetParam(), tv::ContextOptions{.stream = stream.get()});
    });
    ASSERT_TRUE(context.has_value());
    std::size_t nodes = 0;
    check(cudaGraphGetNodes(graph.get(), nullptr, &nodes));
    ASSERT_EQ(nodes, 0U) << "part of the context's set-up runs only when the graph does";
    EXPECT_EQ(tv::sum(*context, adding_up_to_one(*context)), 1);
  }
}

TEST_P(Capture, AContextMadeInOneCanBeCaptured) {
  const Stream stream = make_stream();
  tv::Context other(GetParam(), {.stream = stream.get()});
  const tv::Buffer<double> x = adding_up_to_one(other);
  tv::Buffer<double> total(other, 1);
  for (const cudaStreamCaptureMode mode : modes) {
    std::optional<tv::Context> context;
    const Graph graph = capture(stream.get(), mode, [&] {
      context.emplace(GetParam(), tv::ContextOptions{.stream = stream.get()});
      tv::sum(*context, x, total);
    });
    ASSERT_TRUE(context.has_value());
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph.get(), 0));
    const Finally destroy([&] { check(cudaGraphExecDestroy(executable)); });
    for (int replay = 0; replay < 3; ++replay) {
      tv::fill(other, 7, total);
      check(cudaGraphLaunch(executable, stream.get()));
      EXPECT_EQ(tv::max(other, total), 1);
      EXPECT_EQ(tv::sum(*context, x), 1);
    }
  }
}

using RefusedCapture = Caller;

TEST_P(RefusedCapture, GoesOnAsIfNoContextWasAskedFor) {
  const Stream stream = make_stream();
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed}) {
    check(cudaStreamBeginCapture(stream.get(), mode));
    EXPECT_EQ(refusal(GetParam(), {.stream = stream.get()}), tv::ErrorCode::invalid_argument);
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream.get(), &graph));
    std::size_t nodes = 0;
    check(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT_EQ(nodes, 0U);
    check(cudaGraphDestroy(graph));
  }
  make_and_use(GetParam(), stream.get());
}

/// Runs `test` with a context that the caller made, on GPU 0. It is not current.
void with_own_context(const std::function<void(CUcontext)>& test) {
  CUcontext context = nullptr;
  DRIVER(cuCtxCreate, 3020, &context, 0, 0);
  DRIVER(cuCtxPopCurrent, 4000, &context);
  const Finally destroy([&] { DRIVER(cuCtxDestroy, 4000, context); });
  test(context);
}

/// The same with a green context, of some 16 multiprocessors.
void with_green_context(const std::function<void(CUcontext)>& test) {
  int version = 0;
  check(cudaDriverGetVersion(&version));
  if (version < 12050) GTEST_SKIP() << "this driver has no green contexts";
  CUdevResource whole{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  DRIVER(cuDeviceGetDevResource, 12040, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount, 12040, &part, &parts, &whole, nullptr, 0, 16);
  DRIVER(cuDevResourceGenerateDesc, 12040, &description, &part, 1);
  DRIVER(cuGreenCtxCreate, 12040, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  const Finally destroy([&] { DRIVER(cuGreenCtxDestroy, 12040, green); });
  DRIVER(cuCtxFromGreenCtx, 12040, &context, green);
  test(context);
}

class CudaContexts : public Caller {
 protected:
  static void stays_current(CUcontext theirs) {
    const Finally restore = make_current(theirs);
    make_and_use(GetParam());
    make_and_use(GetParam(), make_stream().get());
    make_and_use(GetParam(), nullptr);
    if (GetParam() == "kokkos") return;  // It works in the primary context.

    // Work runs in their context, so it reaches their memory.
    tv::Context context(GetParam());
    CUcontext owner = nullptr;
    DRIVER(cuStreamGetCtx, 9020, static_cast<CUstream>(context.stream()), &owner);
    EXPECT_EQ(owner, theirs);
    const DeviceMemory memory = device_memory(1000 * sizeof(float));
    tv::fill(context, 2, view_of<float>(memory, 1000));
    EXPECT_EQ(tv::sum(context, view_of<float>(memory, 1000)), 2000);
  }

  static void lends_a_stream(CUcontext theirs) {
    const Stream stream = [&] {
      const Finally restore = make_current(theirs);
      return make_stream();
    }();
    CUcontext callers = current_context();
    if (GetParam() == "kokkos" && refusal(GetParam(), {.stream = stream.get()})) {
      EXPECT_EQ(current_context(), callers) << "after CUDA refused Kokkos this stream";
      return;
    }
    make_and_use(GetParam(), stream.get());
  }

  static void becomes_current_later(CUcontext theirs) {
    tv::Context earlier(GetParam());
    const Finally restore = make_current(theirs);
    use(earlier);
  }
};

TEST_P(CudaContexts, ThePrimaryOneStaysCurrent) { stays_current(current_context()); }
TEST_P(CudaContexts, AnOwnOneStaysCurrent) { with_own_context(stays_current); }
TEST_P(CudaContexts, AGreenOneStaysCurrent) { with_green_context(stays_current); }
TEST_P(CudaContexts, AnOwnOneLendsAStream) { with_own_context(lends_a_stream); }
TEST_P(CudaContexts, AGreenOneLendsAStream) { with_green_context(lends_a_stream); }
TEST_P(CudaContexts, AnOwnOneBecomesCurrentLater) { with_own_context(becomes_current_later); }
TEST_P(CudaContexts, AGreenOneBecomesCurrentLater) { with_green_context(becomes_current_later); }

// As when PyTorch enters and leaves a green context: the stream's handle stays the same.
TEST_P(CudaContexts, AContextOnTheDefaultStreamOutlivesAGreenOne) {
  std::optional<tv::Context> context;
  with_green_context([&](CUcontext green) {
    const Finally restore = make_current(green);
    use(context.emplace(GetParam(), tv::ContextOptions{.stream = nullptr}));
  });
  if (context) use(*context);
}

TEST_P(CudaContexts, APushedOneCanBePopped) {
  with_own_context([](CUcontext theirs) {
    CUcontext below = current_context();
    DRIVER(cuCtxPushCurrent, 4000, theirs);
    make_and_use(GetParam(), nullptr);
    DRIVER(cuCtxPopCurrent, 4000, &theirs);
    EXPECT_EQ(current_context(), below);
  });
}

TEST_P(CudaContexts, AThreadWithNoneIsLeftWithNone) {
  std::async(std::launch::async, [] {
    ASSERT_EQ(current_context(), nullptr);
    make_and_use(GetParam());
    make_and_use(GetParam(), nullptr);
    make_and_use(GetParam(), cudaStreamPerThread);
  }).get();
}

TEST(KokkosOnCuda, StartsWithoutReplacingTheCallersContext) {
  const auto on_gpu = [](const tv::Device& device) {
    return device.backend == "kokkos" && device.gpu;
  };
  if (std::ranges::none_of(tv::devices(), on_gpu)) GTEST_SKIP() << "Kokkos has no CUDA GPU";
  const auto start_and_exit = [](CUcontext theirs) {
    const Finally restore = make_current(theirs);
    make_and_use("kokkos");
    std::_Exit(HasFailure() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, in which Kokkos has not started
  EXPECT_EXIT(with_own_context(start_and_exit), testing::ExitedWithCode(0), "");
}

/// Its set-up starts no CUDA context.
class TwoGpus : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (count_gpus() < 2) GTEST_SKIP() << "it takes two GPUs";
    if (refusal(GetParam() + ":9999") == tv::ErrorCode::backend_not_built) {
      GTEST_SKIP() << "this backend was not built";
    }
  }

  /// Exits with 1 after a wrong result, and with 2 if GPU 0 was started.
  [[noreturn]] static void use_the_second_and_exit() {
    make_and_use(GetParam() + ":1");
    unsigned flags = 0;
    int active = 0;
    DRIVER(cuDevicePrimaryCtxGetState, 7000, 0, &flags, &active);
    std::_Exit(active != 0 ? 2 : HasFailure() ? 1 : 0);
  }
};

TEST_P(TwoGpus, TheSecondLeavesTheFirstAlone) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, and not a fork
  EXPECT_EXIT(use_the_second_and_exit(), testing::ExitedWithCode(0), "");
}

TEST_P(TwoGpus, AStreamBringsItsGpu) {
  check(cudaSetDevice(1));
  const Stream stream = make_stream();
  check(cudaSetDevice(0));
  make_and_use(GetParam(), stream.get());
  EXPECT_EQ(refusal(GetParam() + ":0", {.stream = stream.get()}), tv::ErrorCode::invalid_argument);
}

// Last, because a kernel that writes to such memory ends CUDA for the whole process.
using ReadOnlyMemory = Caller;

TEST_P(ReadOnlyMemory, IsWrittenByTheHostAlone) {
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrHostRegisterReadOnlySupported, 0));
  if (supported == 0) GTEST_SKIP() << "this GPU cannot register memory as read-only";
  constexpr std::size_t size = 1 << 18;
  const std::unique_ptr<void, decltype(&std::free)> memory(
      std::aligned_alloc(1 << 16, size * sizeof(float)), &std::free);
  const std::span x(static_cast<float*>(memory.get()), size);
  std::ranges::fill(x, 0.0F);
  const cudaError_t status = cudaHostRegister(x.data(), x.size_bytes(), cudaHostRegisterReadOnly);
  if (status == cudaErrorNotSupported) GTEST_SKIP() << "this system registers nothing as read-only";
  check(status);
  const Finally unregister([&] { check(cudaHostUnregister(x.data())); });

  for (const int streams : {0, 3}) {
    SCOPED_TRACE(testing::Message() << streams << " streams");
    tv::Context context(GetParam(), {.pipeline_streams = streams});
    tv::fill(context, 1, x);
    EXPECT_TRUE(all_are(x, 1));
    tv::add(context, x, x, x);
    EXPECT_TRUE(all_are(x, 2));
    EXPECT_EQ(tv::sum(context, x), 2.0F * size);

    tv::Buffer<float> device = tv::upload(context, x);
    tv::scale(context, 2, device, device);
    tv::copy(context, device, x);
    EXPECT_TRUE(all_are(x, 4));
    tv::sum(context, device, x.first(1));
    EXPECT_EQ(x[0], 4.0F * size);
  }
}

#define TEST_ON(Suite, ...)                                       \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), \
                           [](const auto& instance) { return instance.param; })

// Kokkos has one GPU, and cannot start an instance in a capture.
TEST_ON(QueuedWork, "cuda", "cub", "kokkos");
TEST_ON(Capture, "cuda", "cub");
TEST_ON(RefusedCapture, "kokkos");
TEST_ON(CudaContexts, "cuda", "cub", "kokkos");
TEST_ON(TwoGpus, "cuda", "cub");
TEST_ON(ReadOnlyMemory, "cuda", "cub", "kokkos");

}  // namespace
