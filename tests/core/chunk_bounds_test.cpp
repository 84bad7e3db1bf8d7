// The bounds of a GPU's quick sums, against big integers.

#include "core/exact/chunk_bounds.hpp"

#include <gtest/gtest.h>

#include <boost/multiprecision/cpp_int.hpp>
#include <random>

namespace truevec::detail {
namespace {

/// In units of 2^-200.
boost::multiprecision::cpp_int exactly(double number) {
  return boost::multiprecision::cpp_int(std::ldexp(number, 200));
}

/// Every product after the first is just under half its last place, and is lost.
TEST(ChunkBounds, APlainSumCanLoseNearlyItsWholeBound) {
  double sum = 1;
  auto truth = exactly(1);
  for (int term = 1; term < most_chunk_terms; ++term) {
    sum = std::fma(0x1p-26, 0x1.fffffep-28, sum);
    truth += exactly(0x1p-26 * 0x1.fffffep-28);
  }
  EXPECT_LE(truth - exactly(sum), exactly(chunk_error(most_chunk_terms)));
  EXPECT_GT(truth - exactly(sum), exactly(0.99 * chunk_error(most_chunk_terms)));
}

/// Whether the bounds hold the sum, if they reach only `scale` times as far.
bool encloses(const auto& next_pair, double scale = 1) {
  PivotedSum sum(1);
  auto truth = exactly(0);
  for (int term = 0; term < PivotedSum::most_terms; ++term) {
    const auto [a, b] = next_pair();
    sum.add_product(a, b);
    truth += exactly(a) * exactly(b) / exactly(1);
  }
  const Estimate found = sum.estimate(1);
  const double reach = scale * (found.tail.upper - found.tail.lower) / 2;
  return abs(truth - exactly(found.head) - exactly(sum.tail())) <= exactly(reach);
}

TEST(ChunkBounds, APivotedSumHoldsItsProducts) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> factor(-0x1p-4, 0x1p-4);
  for (int round = 0; round < 300; ++round)
    ASSERT_TRUE(encloses([&] { return std::pair{factor(random), factor(random)}; }));
}

/// No product moves the head, and once the tail is past 32 u each is rounded down by nearly half
/// its last place.
TEST(ChunkBounds, APivotedSumNeedsMoreThanAnEighthOfItsBound) {
  const auto pair = [] { return std::pair{0x1p-20, 0x1.fp-34 + 0x1.fp-82}; };
  EXPECT_TRUE(encloses(pair));
  EXPECT_FALSE(encloses(pair, 0.125));
}

}  // namespace
}  // namespace truevec::detail
