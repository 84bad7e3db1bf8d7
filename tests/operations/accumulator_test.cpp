// What is particular to Accumulator. properties_test.cpp splits every kind of data through it.

#include <bit>
#include <cmath>
#include <limits>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Accumulators = BackendTest;

static_assert(std::is_trivially_copyable_v<tv::Accumulator<double>>);

TEST(Accumulator, StartsAtPositiveZero) {
  EXPECT_EQ(std::bit_cast<Bits>(tv::Accumulator<double>().value()), 0U);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(tv::Accumulator<tv::float16>().root()), 0U);
  EXPECT_EQ(tv::Accumulator<std::int32_t>().value(), 0);
}

TEST_P(Accumulators, MixKindsOfTerm) {
  const std::array x{1.0, 2.0};
  const std::array y{4.0, 6.0};
  tv::Accumulator<double> total;
  total.add_squared_differences(context(), x, y);
  EXPECT_EQ(total.root(), 5);
  total.add_products(context(), x, tv::upload(context(), y));
  total.add(context(), y);
  EXPECT_EQ(total.value(), 25 + 16 + 10);
}

TEST_P(Accumulators, KeepWhatTheTypeCannotHold) {
  const std::array large{0x1p100F};
  const std::array minus_large{-0x1p100F};
  const std::array small{0x1p-100F};
  tv::Accumulator<float> total;
  total.add(context(), large);
  total.add(context(), small);
  EXPECT_EQ(total.value(), large[0]);
  total.add(context(), minus_large);
  if (!context().is_exact()) return;
  EXPECT_EQ(total.value(), small[0]);
  total.add_products(context(), large, large);
  EXPECT_EQ(total.value(), std::numeric_limits<float>::infinity());
  EXPECT_EQ(total.root(), large[0]);
  total.add_products(context(), large, minus_large);
  EXPECT_EQ(total.value(), small[0]);
}

TEST_P(Accumulators, TheRootOfANegativeSumIsNan) {
  tv::Accumulator<float> total;
  total.add(context(), std::array{-1.0F});
  EXPECT_TRUE(std::isnan(total.root()));
  total.add(context(), std::array{-std::numeric_limits<float>::infinity()});
  EXPECT_TRUE(std::isnan(total.root()));
}

TEST_P(Accumulators, OppositeInfinitiesMergeToNan) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  tv::Accumulator<double> up;
  tv::Accumulator<double> down;
  up.add(context(), std::array{inf});
  down.add(context(), std::array{-inf});
  for (int i = 0; i < 100; ++i) up.merge(up);
  EXPECT_EQ(up.value(), inf);
  up.merge(down);
  EXPECT_EQ(std::bit_cast<Bits>(up.value()), format(Type::f64).quiet_nan());
}

TEST_P(Accumulators, MergingWithItselfDoubles) {
  const double full = -(2 - 0x1p-52);
  tv::Accumulator<double> total;
  total.add(context(), std::array{full});
  for (int i = 0; i < 200; ++i) total.merge(total);
  EXPECT_EQ(total.value(), std::ldexp(full, 200));
}

TEST_P(Accumulators, ManySmallPieces) {
  for (const Type type : {Type::f32, Type::f64, Type::i64}) {
    const Data data = make_data(type == Type::i64 ? Kind::uniform : Kind::cancelling, type, 300);
    ASSERT_TRUE(Problem(context(), data, Truth(data)).accumulates_right(60, 1));
  }
}

TEST_P(Accumulators, MergeAcrossBackendsAsBytes) {
  tv::Context cpu("cpu");
  const Data data = make_data(Kind::cancelling, Type::f64, 10'000);
  const Guarded here(context(), data.type, data.x);
  const Guarded there(cpu, data.type, data.x);
  AnyAccumulator first(data.type, Op::sum);
  AnyAccumulator second = first;
  first.add(context(), here.view().slice(0, 4000), {});
  second.add(cpu, there.view().slice(4000, 6000), {});
  second.merge(first);
  EXPECT_TRUE(same_result(context(), second.result(), Truth(data)[Op::sum]));
}

TEST_P(Accumulators, AFailedAddChangesNothing) {
  const std::array x{1, 2, 3};
  tv::Accumulator<std::int32_t> total;
  total.add(context(), x);
  EXPECT_TRUE(fails_with(tv::ErrorCode::invalid_argument, [&] {
    total.add_products(context(), x, std::array{1, 2});
  }));
  EXPECT_EQ(total.value(), 6);
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Accumulators);

}  // namespace
}  // namespace test
