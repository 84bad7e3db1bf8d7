#include <algorithm>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Contexts = BackendTest;

AssertionResult opening_fails(tv::ErrorCode code, const std::string& name, std::string_view words,
                              const tv::ContextOptions& options = {}) {
  return fails_with(
      code, [&] { const tv::Context context(name, options); }, words);
}

TEST(Devices, EndWithTheCpu) {
  const tv::Device last = tv::devices().back();
  EXPECT_EQ(last.id, "cpu");
  EXPECT_TRUE(last.usable && last.exact && !last.gpu);
}

TEST(Devices, OpenOrSayWhyNot) {
  for (const tv::Device& device : tv::devices()) {
    SCOPED_TRACE(device.id);
    EXPECT_NE(device.usable ? device.name : device.reason, "");
    if (!device.usable) {
      EXPECT_TRUE(opening_fails(tv::ErrorCode::no_device, device.id, device.backend));
      continue;
    }
    const tv::Context context(device.id);
    EXPECT_EQ(context.backend(), device.backend);
    EXPECT_EQ(context.is_exact(), device.exact);
    EXPECT_EQ(context.is_exact(), device.backend != "cub");
    EXPECT_EQ(context.memory() == tv::Memory::device, device.gpu.has_value());
    if (!device.gpu) continue;
    EXPECT_GT(device.gpu->multiprocessors, 0);
    EXPECT_GE(device.gpu->max_threads_per_block, device.gpu->warp_size);
    EXPECT_GT(device.gpu->global_memory, device.gpu->shared_memory_per_block);
    EXPECT_GT(device.gpu->peak_bandwidth, 1e9);
  }
}

TEST(Devices, ABackendThatIsNotBuiltNeverFallsBack) {
  const std::vector<std::string> built = backend_names();
  for (const std::string name : {"cuda", "cub", "kokkos", "abacus"}) {
    if (std::ranges::count(built, name) > 0) continue;
    EXPECT_TRUE(opening_fails(tv::ErrorCode::backend_not_built, name, name));
  }
}

TEST_P(Contexts, ABadDeviceNumberIsRefused) {
  EXPECT_TRUE(opening_fails(tv::ErrorCode::no_device, GetParam() + ":999", ""));
  for (const char* const suffix : {":", ":x", ":-1", ":0x", ":99999999999999999999"}) {
    EXPECT_TRUE(opening_fails(tv::ErrorCode::invalid_argument, GetParam() + suffix, "")) << suffix;
  }
}

TEST_P(Contexts, OptionsOutOfRangeAreRefused) {
  constexpr auto invalid = tv::ErrorCode::invalid_argument;
  EXPECT_TRUE(opening_fails(invalid, GetParam(), "pipeline_streams", {.pipeline_streams = -1}));
  EXPECT_TRUE(opening_fails(invalid, GetParam(), "pipeline_streams", {.pipeline_streams = 33}));
  EXPECT_TRUE(opening_fails(invalid, GetParam(), "memory_budget", {.memory_budget = 15}));
}

TEST_P(Contexts, AMoveKeepsQueuedWork) {
  tv::Context first(GetParam());
  tv::Buffer<float> x(first, 1000);
  tv::fill(first, 2, x);
  const void* const stream = first.stream();
  tv::Context second("cpu");
  second = std::move(first);
  EXPECT_EQ(second.backend(), GetParam());
  EXPECT_EQ(second.stream(), stream);
  EXPECT_EQ(tv::sum(second, x), 2000);
}

TEST_P(Contexts, TwoInTurnShareABuffer) {
  tv::Context other(GetParam());
  tv::Buffer<std::int64_t> x(context(), 50'000);
  tv::fill(context(), 1, x);
  for (int turn = 0; turn < 10; ++turn) {
    context().synchronize();
    tv::add(other, x, x, x);
    other.synchronize();
    tv::add(context(), x, x, x);
  }
  EXPECT_EQ(tv::sum(context(), x), std::int64_t{50'000} << 20);
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Contexts);

}  // namespace
}  // namespace test
