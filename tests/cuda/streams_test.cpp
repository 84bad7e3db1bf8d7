#include <algorithm>
#include <chrono>
#include <deque>
#include <thread>

#include "tests/cuda/fixture.hpp"
#include "tests/cuda/spinner.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Streams = BackendTest;

TEST_P(Streams, WorkIsOrderedWithTheCallersOwn) {
  const Stream theirs = make_stream();
  const std::array<std::optional<void*>, 4> choices{std::nullopt, theirs.get(), nullptr,
                                                    cudaStreamPerThread};
  for (const std::optional<void*> choice : choices) {
    tv::Context each(GetParam(), {.stream = choice, .pipeline_streams = 2});
    EXPECT_TRUE(choice ? each.stream() == *choice : each.stream() != nullptr);
    tv::Buffer<std::int32_t> x(each, 1 << 20);
    tv::PinnedBuffer<std::int32_t> out(each, x.size());
    const std::size_t bytes = x.size() * sizeof(std::int32_t);

    check(cudaMemsetAsync(x.data(), 1, bytes, stream_of(each)));
    tv::add(each, x, x, x);
    check(cudaMemcpyAsync(out.data(), x.data(), bytes, cudaMemcpyDefault, stream_of(each)));
    check(cudaStreamSynchronize(stream_of(each)));
    EXPECT_EQ(std::ranges::count(out, 0x02020202), std::ssize(out));

    check(cudaMemsetAsync(x.data(), 3, bytes, stream_of(each)));
    tv::add(each, x, out, out);
    EXPECT_EQ(std::ranges::count(out, 0x05050505), std::ssize(out));
  }
  EXPECT_EQ(cudaStreamSynchronize(theirs.get()), cudaSuccess) << "a borrowed stream was destroyed";
}

TEST_P(Streams, AnUnclearedErrorIsNotOurs) {
  const Data data = make_data(Kind::uniform, Type::f32, 50'001);
  const Problem problem(context(), data, Truth(data));
  const auto leave_error = [] { ASSERT_EQ(cudaSetDevice(9999), cudaErrorInvalidDevice); };
  for (const Op op : reductions_of(data.type)) {
    leave_error();
    EXPECT_TRUE(problem.reduces_right(Delivery::returned, {&op, 1}));
  }
  for (const Op op : all_maps) {
    leave_error();
    EXPECT_NO_THROW(map(context(), op, problem.x, problem.y, problem.x)) << name(op);
  }
  leave_error();
  tv::Context fresh(GetParam());
  EXPECT_TRUE(maps_right(fresh, data, {.x = {.stride = 2}, .y = {.place = Place::pageable}}));
  cudaGetLastError();
}

TEST_P(Streams, CallsLeaveNoErrorBehind) {
  cudaGetLastError();
  const tv::View<float> nothing(nullptr, 0, 1, tv::Memory::device);
  tv::add(context(), nothing, nothing, nothing);
  EXPECT_EQ(tv::sum(context(), nothing), 0);
  EXPECT_EQ(tv::sum(context(), std::array{1.0F, 2.0F}), 3);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TRUEVEC_TEST_ON_CUDA_BACKENDS(Streams);

/// These need kernels to run side by side, which they do not under a sanitizer.
class SoakConcurrency : public BackendTest {
 protected:
  static int multiprocessors() {
    int count = 0;
    check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
  }

  /// Enough for a block on every multiprocessor.
  static constexpr std::size_t size = 1'200'007;
};

TEST_P(SoakConcurrency, QueuedCallsDoNotWait) {
  QueuedReductions reductions(context(), make_data(Kind::cancelling, Type::f32, 100'003));
  reductions.queue();
  {
    const Spinner ahead(stream_of(context()), 1);
    reductions.queue();
    EXPECT_TRUE(ahead.is_running());
  }
  EXPECT_TRUE(reductions.right());
}

TEST_P(SoakConcurrency, AHostCallWaitsForWhatIsQueued) {
  tv::Context streamed(GetParam(), {.pipeline_streams = 4});
  tv::Buffer<float> x(streamed, 100'000);
  const std::vector<float> ones(x.size(), 1);
  tv::fill(streamed, 1, x);
  EXPECT_EQ(tv::dot(streamed, x, ones), 100'000);
  const auto nap = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); };
  check(cudaLaunchHostFunc(stream_of(streamed), nap, nullptr));
  tv::fill(streamed, 2, x);
  EXPECT_EQ(tv::dot(streamed, x, ones), 200'000);
}

TEST_P(SoakConcurrency, AnotherStreamsLongKernelDelaysNothing) {
  const Stream other = make_stream();
  for (const Data& data :
       {make_data(Kind::uniform, Type::f32, size), make_data(Kind::cancelling, Type::f64, size),
        make_data(Kind::root_ties, Type::f32, size, far_above)}) {
    QueuedReductions reductions(context(), data);
    reductions.queue();
    ASSERT_TRUE(reductions.right());
    for (const auto& [stream, blocks] : {std::pair{cudaStreamLegacy, 1},
                                         {other.get(), std::max(multiprocessors() / 2, 1)},
                                         {other.get(), std::max(multiprocessors() - 2, 1)}}) {
      // Kokkos's streams wait for CUDA's default stream.
      if (stream == cudaStreamLegacy && GetParam() == "kokkos") continue;
      const Spinner beside(stream, blocks);
      reductions.queue();
      ASSERT_TRUE(reductions.right()) << data.name << ", beside " << blocks << " blocks";
      ASSERT_TRUE(beside.is_running()) << data.name << " waited for " << blocks << " blocks";
    }
  }
}

TEST_P(SoakConcurrency, ManyContextsReduceHardInputAtOnce) {
  struct Worker {
    Worker(const std::string& backend, int priority, const Data& data)
        : stream(make_stream(priority)),
          context(backend, {.stream = stream.get()}),
          reductions(context, data) {}

    Stream stream;
    tv::Context context;
    QueuedReductions reductions;
  };
  std::deque<Worker> workers;
  for (int i = 0; i < 8; ++i) {
    const Kind kind = i % 4 < 2 ? Kind::cancelling : Kind::root_ties;
    const Type type = i % 2 == 0 ? Type::f32 : Type::f64;
    workers.emplace_back(GetParam(), -(i % 3) * 2,
                         make_data(kind, type, size / (1 + i / 2) + i, far_above));
  }
  for (int round = 0; round < 20; ++round) {
    for (int depth = 0; depth <= round % 3; ++depth) {
      for (Worker& worker : workers) worker.reductions.queue();
    }
    for (const Worker& worker : workers)
      ASSERT_TRUE(worker.reductions.right()) << "round " << round;
  }
}

TRUEVEC_TEST_ON_CUDA_BACKENDS(SoakConcurrency);

}  // namespace
}  // namespace test
