#include <limits>
#include <numeric>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Buffers = BackendTest;

static_assert(!std::is_copy_constructible_v<tv::Buffer<float>>);
static_assert(std::is_nothrow_move_constructible_v<tv::Buffer<float>>);
static_assert(std::ranges::contiguous_range<tv::PinnedBuffer<float>>);

TEST_P(Buffers, UploadPacksAView) {
  const std::array x{0, 1, 2, 3, 4, 5};
  const tv::Buffer<std::int32_t> odd =
      tv::upload(context(), tv::View<const std::int32_t>(&x[5], 3, -2));
  EXPECT_EQ(odd.memory(), context().memory());
  std::array<std::int32_t, 3> back{};
  tv::copy(context(), odd, back);
  EXPECT_EQ(back, (std::array{5, 3, 1}));
}

TEST_P(Buffers, MayBeEmpty) {
  EXPECT_EQ(tv::sum(context(), tv::Buffer<float>()), 0);
  EXPECT_EQ(tv::sum(context(), tv::Buffer<float>(context(), 0)), 0);
  EXPECT_EQ(tv::sum(context(), tv::PinnedBuffer<float>(context(), 0)), 0);
  EXPECT_EQ(tv::upload(context(), std::vector<double>()).size(), 0U);
}

TEST_P(Buffers, AMoveTakesTheElements) {
  tv::Buffer<float> first = tv::upload(context(), std::array{1.0F, 2.0F});
  const float* const elements = first.data();
  tv::Buffer<float> second(context(), 5);
  second = std::move(first);
  EXPECT_EQ(first.size(), 0U);  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(second.data(), elements);
  EXPECT_EQ(tv::sum(context(), second), 3);
}

TEST_P(Buffers, OutliveTheirContextAndServeAnother) {
  tv::Buffer<double> buffer;
  tv::PinnedBuffer<double> pinned;
  {
    tv::Context brief(GetParam());
    buffer = tv::Buffer<double>(brief, 100'000);
    pinned = tv::PinnedBuffer<double>(brief, buffer.size());
    tv::fill(brief, 2, buffer);
  }
  std::iota(pinned.begin(), pinned.end(), 1.0);
  EXPECT_EQ(tv::dot(context(), buffer, pinned), 100'000.0 * 100'001);
}

TEST_P(Buffers, MayBeDestroyedWhileWorkIsQueued) {
  constexpr std::size_t size = 1 << 20;
  tv::Buffer<std::int64_t> total(context(), 1);
  for (std::int32_t round = 1; round <= 5; ++round) {
    {
      tv::Buffer<std::int32_t> doomed(context(), size);
      tv::fill(context(), round, doomed);
      for (int i = 0; i < 4; ++i) tv::add(context(), doomed, doomed, doomed);
      tv::sum(context(), doomed, total);
    }
    // Likely at the same address, and written on another queue.
    tv::Context other(GetParam());
    tv::fill(other, -1, tv::Buffer<std::int32_t>(other, size));
    EXPECT_EQ(tv::max(context(), total), std::int64_t{16} * round * std::int64_t{size});
  }
}

TEST_P(Buffers, ASizeThatOverflowsIsOutOfMemory) {
  constexpr std::size_t size = std::numeric_limits<std::size_t>::max() / 8 + 2;
  EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_memory,
                         [] { const tv::Buffer<double> buffer(context(), size); }));
  EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_memory,
                         [] { const tv::PinnedBuffer<double> buffer(context(), size); }));
  EXPECT_EQ(tv::sum(context(), std::array{1.0, 2.0}), 3);
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Buffers);

}  // namespace
}  // namespace test
