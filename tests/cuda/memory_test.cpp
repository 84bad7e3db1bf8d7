#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "tests/cuda/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

constexpr std::size_t mib = 1 << 20;

/// Fills `x` with 0, 1, 2 and so on, triples it in place and reduces it.
AssertionResult triples_right(tv::Context& context, std::span<std::int32_t> x) {
  std::iota(x.begin(), x.end(), 0);
  tv::axpby(context, 2, x, 1, x, x);
  const std::int64_t n = std::ssize(x);
  for (std::int64_t i = 0; i < n; ++i) {
    if (x[i] != 3 * i) return testing::AssertionFailure() << "element " << i << " is " << x[i];
  }
  const std::int64_t total = tv::sum(context, x);
  if (total != 3 * (n * (n - 1) / 2)) return testing::AssertionFailure() << "the sum is " << total;
  return testing::AssertionSuccess();
}

using Memory = BackendTest;

TEST_P(Memory, TheCallersDeviceMemory) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, 1000 * sizeof(float)));
  const Owned<void*, cudaFree> owner(memory);
  const tv::View<float> theirs(static_cast<float*>(memory), 1000, 1, tv::Memory::device);
  tv::fill(context(), 2, theirs);
  EXPECT_EQ(tv::sum(context(), theirs), 2000);
  const auto as_host = [&](std::size_t size, std::ptrdiff_t stride) {
    return tv::View<float>(theirs.data(), size, stride);
  };
  tv::Buffer<float> ours(context(), 4);
  for (const std::function<void()>& call : std::initializer_list<std::function<void()>>{
           [&] { tv::sum(context(), as_host(1000, 1)); },
           [&] { tv::sum(context(), ours, as_host(1, 1)); },
           [&] { tv::fill(context(), 0, as_host(500, 2)); }}) {
    EXPECT_TRUE(fails_with(tv::ErrorCode::invalid_argument, call, "Memory::device"));
  }
}

TEST_P(Memory, APinnedBufferIsPinned) {
  const tv::PinnedBuffer<float> pinned(context(), 1000);
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pinned.data()));
  EXPECT_EQ(attributes.type, cudaMemoryTypeHost);
}

TEST_P(Memory, ArraysRegisteredWhollyOrInPart) {
  constexpr std::size_t quarter = 1 << 16;
  constexpr std::size_t quarter_bytes = quarter * sizeof(std::int32_t);
  const std::unique_ptr<void, decltype(&std::free)> memory(
      std::aligned_alloc(quarter_bytes, 4 * quarter_bytes), &std::free);
  const std::span x(static_cast<std::int32_t*>(memory.get()), 4 * quarter);
  tv::Context streamed(GetParam(), {.pipeline_streams = 3});

  // The first quarter and the number of quarters, for each registration.
  using Ranges = std::vector<std::pair<std::size_t, std::size_t>>;
  for (const Ranges& ranges : {Ranges{{0, 4}}, Ranges{{0, 2}}, Ranges{{2, 2}}, Ranges{{1, 2}},
                               Ranges{{0, 1}, {3, 1}}, Ranges{{0, 2}, {2, 2}}, Ranges{}}) {
    SCOPED_TRACE(testing::PrintToString(ranges));
    std::vector<Owned<void*, cudaHostUnregister>> registered;
    for (const auto& [first, count] : ranges) {
      check(cudaHostRegister(&x[first * quarter], count * quarter_bytes, cudaHostRegisterDefault));
      registered.emplace_back(&x[first * quarter]);
    }
    for (tv::Context* const each : {&context(), &streamed}) {
      ASSERT_TRUE(triples_right(*each, x));
      ASSERT_TRUE(triples_right(*each, x.subspan(1, 2 * quarter)));
      const std::vector before(x.begin(), x.end());
      const tv::Buffer<std::int32_t> uploaded = tv::upload(*each, x);
      std::ranges::fill(x, -1);
      tv::copy(*each, uploaded, x);
      ASSERT_TRUE(std::ranges::equal(x, before));
    }
  }
}

TEST_P(Memory, TheNextCallWorksAfterAnAllocationFails) {
  EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_memory,
                         [] { const tv::Buffer<double> buffer(context(), std::size_t{1} << 40); }));
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
  const Data data = make_data(Kind::uniform, Type::f64, 5001);
  EXPECT_TRUE(reduces_right(context(), data));
  EXPECT_TRUE(maps_right(context(), data));
}

TRUEVEC_TEST_ON_CUDA_BACKENDS(Memory);

using HugeMemory = BackendTest;

TEST_P(HugeMemory, CallsAllocateNothing) {
  QueuedReductions reductions(context(), make_data(Kind::cancelling, Type::f32, 50'001));
  std::vector<std::int32_t> host(10'000);
  std::size_t after_first = 0;
  for (int round = 0; round < 500; ++round) {
    reductions.queue();
    ASSERT_TRUE(triples_right(context(), host));
    if (round == 0) after_first = free_device_memory();
  }
  EXPECT_TRUE(reductions.right());
  EXPECT_GE(free_device_memory(), after_first);
}

TEST_P(HugeMemory, TheBudgetBoundsDeviceMemory) {
  std::vector<std::int32_t> x(16 * mib);
  tv::Context streamed(GetParam(), {.pipeline_streams = 2, .memory_budget = 4 * mib});
  // Loading kernels and opening streams take memory too.
  ASSERT_TRUE(triples_right(streamed, std::span(x).first(1000)));
  const std::size_t before = free_device_memory();
  check(cudaHostRegister(x.data(), x.size() * sizeof x[0], cudaHostRegisterDefault));
  const Owned<void*, cudaHostUnregister> registered(x.data());
  ASSERT_TRUE(triples_right(streamed, x));
  // The driver hands memory out in blocks of 2 MiB, and its page tables may take one.
  EXPECT_GE(free_device_memory() + 8 * mib, before);
}

TEST_P(HugeMemory, AnArrayLargerThanTheMemoryLeftFree) {
  tv::Context automatic(GetParam());
  tv::Context streamed(GetParam(), {.pipeline_streams = 2});
  std::vector<std::int32_t> pageable(24 * mib);
  tv::PinnedBuffer<std::int32_t> pinned(context(), pageable.size());
  ASSERT_TRUE(triples_right(streamed, std::span(pageable).first(1000)));

  const tv::Buffer<float> hog(context(), (free_device_memory() - 64 * mib) / sizeof(float));
  ASSERT_TRUE(fails_with(tv::ErrorCode::out_of_memory,
                         [&] { const auto whole = tv::upload(context(), pinned); }));
  EXPECT_TRUE(triples_right(automatic, pageable));
  EXPECT_TRUE(triples_right(streamed, {pinned.data(), pinned.size()}));
}

TRUEVEC_TEST_ON_CUDA_BACKENDS(HugeMemory);

}  // namespace
}  // namespace test
