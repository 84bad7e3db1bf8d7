// Seeded data of every kind against the oracle, however it is laid out, ordered or cut.

#include <future>

#include "tests/support/fixture.hpp"

namespace test {
namespace {

constexpr Arrangements misaligned{{.offset = 1}, {.offset = 2}, {.offset = 1}};
constexpr Arrangements strided{{.stride = -2}, {.offset = 1, .stride = 3}};
constexpr std::array tied_kinds{Kind::sum_ties, Kind::square_ties, Kind::root_ties};

/// Data, and the same in another order, whose sums are the same.
struct Case {
  Case(Kind kind, Type type, std::size_t size, unsigned seed)
      : data(make_data(kind, type, size, seed)), mixed(shuffled(data, seed)), truth(data) {}

  Data data;
  Data mixed;
  Truth truth;
};

class Properties : public BackendTest {
 protected:
  static void check(Kind kind, std::span<const Type> types = real_types) {
    unsigned seed = 0;
    for (const Type type : types) {
      for (const std::size_t size : {0, 1, 2, 5, 33, 256, 1027, 9001, 70'001}) {
        const Case c(kind, type, size, ++seed);
        const auto sums = sums_of(type);
        ASSERT_TRUE(Problem(context(), c.data, c.truth).reduces_right());
        ASSERT_TRUE(Problem(context(), c.data, c.truth, strided).reduces_right());
        const Problem mixed(context(), c.mixed, c.truth, misaligned);
        ASSERT_TRUE(mixed.reduces_right(Delivery::written, sums));
        ASSERT_TRUE(mixed.accumulates_right(3, seed));
      }
    }
  }
};

TEST_P(Properties, Uniform) { check(Kind::uniform, all_types); }
TEST_P(Properties, WholeNumbers) { check(Kind::whole_numbers, all_types); }
TEST_P(Properties, AnyBits) { check(Kind::any_bits); }
TEST_P(Properties, TwoDecimals) { check(Kind::two_decimals); }
TEST_P(Properties, Zeros) { check(Kind::zeros); }
TEST_P(Properties, Spread) { check(Kind::spread); }
TEST_P(Properties, WholeRange) { check(Kind::whole_range); }
TEST_P(Properties, Subnormals) { check(Kind::subnormals); }
TEST_P(Properties, ClosePairs) { check(Kind::close_pairs); }
TEST_P(Properties, HugeProducts) { check(Kind::huge_products); }
TEST_P(Properties, TinyProducts) { check(Kind::tiny_products); }
TEST_P(Properties, Cancelling) { check(Kind::cancelling); }
TEST_P(Properties, ExactZero) { check(Kind::exact_zero); }
TEST_P(Properties, SumTies) { check(Kind::sum_ties); }
TEST_P(Properties, SquareTies) { check(Kind::square_ties); }
TEST_P(Properties, RootTies) { check(Kind::root_ties); }

TEST_P(Properties, EverySideOfManyBoundaries) {
  for (const Kind kind : tied_kinds) {
    for (const Type type : real_types) {
      for (unsigned seed = 0; seed < 12 * sides; ++seed) {
        const Data data = shuffled(make_data(kind, type, seed < 6 * sides ? 40 : 3001, seed), seed);
        ASSERT_TRUE(
            Problem(context(), data, Truth(data)).reduces_right(Delivery::returned, sums_of(type)));
      }
    }
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Properties);

/// Sizes at which every multiprocessor and every thread has several tiles.
class HugeProperties : public BackendTest {
 protected:
  static void check(Kind kind, std::initializer_list<Type> types, unsigned seed = 1) {
    std::vector<std::future<Case>> cases;
    for (const Type type : types) {
      const std::size_t size = type == Type::f64 ? 1'200'007 : 2'400'011;
      cases.push_back(std::async(std::launch::async, [=] { return Case(kind, type, size, seed); }));
    }
    for (std::future<Case>& future : cases) {
      const Case c = future.get();
      const auto sums = sums_of(c.data.type);
      ASSERT_TRUE(Problem(context(), c.data, c.truth).reduces_right(Delivery::written));
      // Each kind takes one of the two arrangements and one of the thread counts.
      const auto turn = static_cast<int>(kind);
      const Problem mixed(context(), c.mixed, c.truth, turn % 4 == 0 ? strided : misaligned);
      ASSERT_TRUE(mixed.accumulates_right(3, seed));
      const ThreadCount count(std::array{1, 3, 7}[turn % 3]);
      ASSERT_TRUE(mixed.reduces_right(Delivery::returned, sums));
    }
  }
};

using enum Type;
TEST_P(HugeProperties, Uniform) { check(Kind::uniform, {f32, f64, f16, i32}); }
TEST_P(HugeProperties, WholeNumbers) { check(Kind::whole_numbers, {f32, f64}); }
TEST_P(HugeProperties, Spread) { check(Kind::spread, {f32, f64}); }
TEST_P(HugeProperties, Subnormals) { check(Kind::subnormals, {f32, f64}); }
TEST_P(HugeProperties, HugeProducts) { check(Kind::huge_products, {f64}); }
TEST_P(HugeProperties, Cancelling) { check(Kind::cancelling, {f32, f64, bf16}); }
TEST_P(HugeProperties, SumTies) { check(Kind::sum_ties, {f32, f64}, on_boundary); }
TEST_P(HugeProperties, BrokenSumTies) { check(Kind::sum_ties, {f32, f64}, sides + far_above); }
TEST_P(HugeProperties, SquareTies) { check(Kind::square_ties, {f32, f64}, far_below); }
TEST_P(HugeProperties, RootTies) { check(Kind::root_ties, {f32, f64}, just_above); }

TRUEVEC_TEST_ON_EVERY_BACKEND(HugeProperties);

// The tests above prove little unless these inputs are as hard as they claim.
TEST(TiedData, LiesOnARoundingBoundary) {
  for (const auto& [kind, op] : {std::pair{Kind::sum_ties, Op::sum},
                                 {Kind::sum_ties, Op::dot},
                                 {Kind::square_ties, Op::squared_distance},
                                 {Kind::root_ties, Op::distance}}) {
    for (const Type type : real_types) {
      for (unsigned seed = 0; seed < 4 * sides; seed += sides) {
        SCOPED_TRACE(testing::Message() << name(op) << " of " << name(type));
        const auto at = [&, kind = kind, op = op](Side side) {
          return Truth(make_data(kind, type, 100, seed + side))[op].bits;
        };
        EXPECT_EQ(at(just_above), at(just_below) + 1);
        EXPECT_EQ(at(far_above), at(just_above));
        EXPECT_EQ(at(far_below), at(just_below));
        EXPECT_EQ(at(on_boundary), at(just_above) & ~Bits{1});
      }
    }
  }
}

}  // namespace
}  // namespace test
