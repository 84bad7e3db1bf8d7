// Sums of terms that no array holds. float_modes_test.cpp checks them against the oracle.

#include <atomic>
#include <cmath>

#include "tests/support/fixture.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

template <class Sum, class Term>
concept Takes = requires(Sum sum, Term term) {
  sum += term;
};
static_assert(Takes<tv::Accumulator<double>, float> && Takes<tv::Accumulator<float>, int>);
static_assert(!Takes<tv::Accumulator<float>, double> && !Takes<tv::Accumulator<int>, float>);

TEST(InlineSums, WordsCarryBeforeTheyOverflow) {
  // At these exponents a term puts the most that it can into one word.
  for (const double term : {0x1.fffffffffffffp83, -0x1.fffffffffffffp83, 0x1.fffffffffffffp1023}) {
    tv::Accumulator<double> sum;
    for (int i = 0; i < 1 << 16; ++i) sum += term;
    sum.add_product(-term, 65535.0);
    EXPECT_EQ(sum.value(), term);
  }
}

TEST(InlineSums, TakeIntegersAndNarrowerReals) {
  tv::Accumulator<float> sum;
  sum += INT64_MIN;
  sum += UINT64_MAX;
  sum += INT64_MIN;
  sum += tv::float16(0.25);
  sum += 0x1p-40F;
  EXPECT_EQ(sum.value<double>(), -0.75 + 0x1p-40);

  tv::Accumulator<std::int32_t> whole;
  whole += 5;
  whole.add_product(1 << 30, -8);
  EXPECT_EQ((whole + whole - whole).value(), 5 - (std::int64_t{1} << 33));
}

TEST(InlineSums, Subtract) {
  tv::Accumulator<double> large;
  tv::Accumulator<double> larger;
  large += 1e300;
  (larger += 1e300) += 1e-300;
  EXPECT_EQ((large - larger).value(), -1e-300);
  larger += INFINITY;
  EXPECT_EQ((large - larger).value(), -INFINITY);
}

using TransformSum = BackendTest;

TEST_P(TransformSum, CallsEachIndexOnceOnAnyThreads) {
  const Data data = make_data(Kind::cancelling, Type::f64, 100'003);
  const auto x = elements<double>(data.x);
  const Bits expected = Truth(data)[Op::sum].bits;
  for (const int threads : {1, 2, 5}) {
    const ThreadCount count(threads);
    std::vector<std::atomic<int>> calls(x.size());
    const double sum =
        tv::transform_sum(context(), x.size(), [&](std::size_t i) { return ++calls[i], x[i]; });
    EXPECT_EQ(bits_of(sum), expected);
    EXPECT_TRUE(std::ranges::all_of(calls, [](const auto& times) { return times == 1; }));
  }
}

TEST_P(TransformSum, RoundsOnceToTheTypeNamed) {
  const auto term = [](std::size_t i) { return i == 0 ? 0x1p24F : 1.0F; };
  EXPECT_EQ(tv::transform_sum(context(), 2, term), 0x1p24F);
  EXPECT_EQ(tv::transform_sum<double>(context(), 2, term), 0x1p24 + 1);
  EXPECT_EQ(tv::transform_sum(context(), 0, term), 0);
  EXPECT_EQ(tv::transform_sum(context(), 100'000, [](std::size_t i) { return i; }), 4'999'950'000);
}

TEST_P(TransformSum, PassesOnAnException) {
  const auto term = [](std::size_t i) {
    return i == 77'777 ? throw std::domain_error("ours") : 1.0;
  };
  EXPECT_THROW(tv::transform_sum(context(), 100'000, term), std::domain_error);
  EXPECT_EQ(tv::transform_sum(context(), 70'000, term), 70'000);
  EXPECT_THROW(tv::transform_sum(context(), SIZE_MAX, term), tv::Error);
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(TransformSum);

}  // namespace
}  // namespace test
