// The library at a process's start, fork and exit.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

// Made before any GPU runtime or Kokkos starts, and so destroyed after they have shut down.
tv::Buffer<float> buffer_after_context;
std::optional<tv::Context> static_context;
tv::Buffer<float> buffer_before_context;
tv::PinnedBuffer<float> static_pinned;

[[noreturn]] void exit_with_statics(const std::string& backend) {
  tv::Context& context = static_context.emplace(backend, tv::ContextOptions{.pipeline_streams = 2});
  static tv::Context local(backend);
  static const tv::Buffer<float> ones = tv::upload(local, std::vector<float>(100'000, 1));
  buffer_before_context = tv::Buffer<float>(context, ones.size());
  buffer_after_context = tv::Buffer<float>(context, ones.size());
  static_pinned = tv::PinnedBuffer<float>(context, ones.size());
  tv::add(context, ones, ones, static_pinned);
  const bool right = tv::sum(context, static_pinned) == 200'000;
  tv::add(context, ones, ones, buffer_after_context);
  std::exit(right ? 0 : 1);
}

using Exit = BackendTest;

TEST_P(Exit, WithStaticObjectsAndQueuedWorkIsSilent) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_statics(GetParam()), testing::ExitedWithCode(0), "^$");
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Exit);

TEST(Fork, TheChildUsesTheCpuAfterItsParentDid) {
  const ThreadCount count(4);
  tv::Context inherited("cpu");
  const Data data = make_data(Kind::uniform, Type::f32, 200'003);
  const auto works = [&](tv::Context& context) {
    return maps_right(context, data) && reduces_right(context, data);
  };
  ASSERT_TRUE(works(inherited));

  const pid_t child = fork();
  ASSERT_NE(child, -1);
  if (child == 0) {
    alarm(60);  // A hang becomes a failure.
    tv::Context fresh("cpu");
    _exit(works(inherited) && works(fresh) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(works(inherited));
}

/// Sets TRUEVEC_BACKEND for one test. No other test here makes a default context.
class Environment : public testing::Test {
 protected:
  static void name(const std::string& backend) { setenv("TRUEVEC_BACKEND", backend.c_str(), 1); }
  void TearDown() override { unsetenv("TRUEVEC_BACKEND"); }
};

TEST_F(Environment, WithoutANameTheFirstExactGpuIsTakenElseTheCpu) {
  const std::vector<tv::Device> devices = tv::devices();
  const auto first = std::ranges::find_if(devices, [](const tv::Device& device) {
    return device.usable && device.exact && device.gpu;
  });
  const std::string expected = first == devices.end() ? "cpu" : first->backend;
  name("");
  EXPECT_EQ(tv::Context().backend(), expected);
  unsetenv("TRUEVEC_BACKEND");
  EXPECT_EQ(tv::Context().backend(), expected);
}

TEST_F(Environment, NamesTheDefaultBackendAndNeverFallsBack) {
  for (const tv::Device& device : tv::devices()) {
    name(device.id);
    EXPECT_EQ(tv::Context("cpu").backend(), "cpu");
    if (device.usable) {
      EXPECT_EQ(tv::Context().backend(), device.backend);
      EXPECT_EQ(tv::Context("").backend(), device.backend);
    } else {
      EXPECT_TRUE(fails_with(tv::ErrorCode::no_device, [] { const tv::Context context; }));
    }
  }
  name("abacus");
  EXPECT_TRUE(fails_with(
      tv::ErrorCode::backend_not_built, [] { const tv::Context context; }, "TRUEVEC_BACKEND"));
}

}  // namespace
}  // namespace test
