// A sum of integers is its true value, or an error.

#include <limits>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Longs = std::vector<std::int64_t>;
constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();

class Integers : public BackendTest {
 protected:
  static AssertionResult overflows(const std::function<void()>& call) {
    return fails_with(tv::ErrorCode::overflow, call, "does not fit");
  }
};

TEST_P(Integers, ReachBothEndsOfTheRangeAndNoFurther) {
  EXPECT_EQ(tv::sum(context(), Longs{most - 1, 1}), most);
  EXPECT_EQ(tv::sum(context(), Longs{least + 1, -1}), least);
  EXPECT_TRUE(overflows([] { tv::sum(context(), Longs{most, 1}); }));
  EXPECT_TRUE(overflows([] { tv::sum(context(), Longs{least, -1}); }));
  EXPECT_TRUE(overflows([] { tv::dot(context(), Longs{least}, Longs{-1}); }));
  EXPECT_TRUE(overflows([] { tv::squared_distance(context(), Longs{least}, Longs{most}); }));
  // These wrap to zero in 64 bits, and in 128.
  EXPECT_TRUE(overflows([] { tv::sum(context(), Longs{least, least}); }));
  EXPECT_TRUE(overflows([] { tv::dot(context(), Longs(4, least), Longs(4, least)); }));
  EXPECT_EQ(tv::sum(context(), Longs{1, 2}), 3);
}

TEST_P(Integers, AnOverflowOnTheWayIsNone) {
  Longs x(200'000, most);
  std::fill(x.begin() + 100'000, x.end(), -most);
  x.push_back(7);
  EXPECT_EQ(tv::sum(context(), x), 7);
  EXPECT_EQ(tv::dot(context(), x, Longs(x.size(), most / 7)), most);
  tv::Context small(GetParam(), {.memory_budget = 1 << 16});
  EXPECT_EQ(tv::sum(small, x), 7);
}

TEST_P(Integers, AnAccumulatorKeepsWhatDoesNotFit) {
  tv::Accumulator<std::int64_t> total;
  total.add(context(), Longs{most, most, 2});
  EXPECT_TRUE(overflows([&] { static_cast<void>(total.value()); }));
  total = tv::Accumulator<std::int64_t>::from_bytes(total.to_bytes());
  EXPECT_EQ(total.value<double>(), 0x1p64);
  total += least;
  total += least;
  total += 5;
  EXPECT_EQ(total.value(), 5);
}

TEST_P(Integers, AQueuedOverflowIsReportedOnceByTheNextWait) {
  const tv::Buffer<std::int64_t> x = tv::upload(context(), Longs{most, 1});
  tv::Buffer<std::int64_t> out(context(), 1);
  EXPECT_TRUE(overflows([&] {
    tv::sum(context(), x, out);
    context().synchronize();
  }));
  EXPECT_NO_THROW(context().synchronize());
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Integers);

}  // namespace
}  // namespace test
