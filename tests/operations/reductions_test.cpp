// Reductions of chosen inputs. properties_test.cpp has the random ones.

#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>

#include "tests/support/fixture.hpp"

namespace test {
namespace {

using enum Op;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

class Reductions : public BackendTest {
 protected:
  /// `op` of `data` is `value`, by the oracle and by the library.
  static AssertionResult gives(Op op, const Data& data, double value) {
    const Problem problem(context(), data, Truth(data));
    const Expected& truth = problem.truth[op];
    if (truth.bits != encode(truth.type, value)) {
      return testing::AssertionFailure() << "the oracle says " << describe(truth.type, truth.bits);
    }
    return problem.reduces_right(Delivery::both, {&op, 1});
  }

  /// The first and last index, and those on either side of each power of two between: the edges of
  /// vectors, warps, blocks and tiles. In falling order.
  static std::vector<std::size_t> edges(std::size_t size) {
    std::vector<std::size_t> indices{size - 1};
    for (std::size_t edge = std::bit_floor(size - 2); edge > 1; edge /= 2) {
      indices.insert(indices.end(), {edge, edge - 1});
    }
    indices.push_back(0);
    return indices;
  }

  /// Moves x[0] to each edge in turn, where `data` must hold the same value as at x[1].
  static AssertionResult right_at_every_edge(const Data& data, std::vector<Op> ops) {
    const Truth truth(data);
    for (const Arrangement& arrangement : {Arrangement{}, Arrangement{.offset = 1}}) {
      Problem problem(context(), data, truth, {arrangement, arrangement});
      problem.x.set(0, data.x[1]);
      for (const std::size_t index : edges(data.size())) {
        problem.x.set(index, data.x[0]);
        problem.truth[argmin].bits = problem.truth[argmax].bits = index;
        AssertionResult result = problem.reduces_right(Delivery::returned, ops);
        if (!result) return result << ", with the odd one at " << index;
        problem.x.set(index, data.x[1]);
      }
    }
    return testing::AssertionSuccess();
  }

  static Data one_among(Type type, double odd, double rest) {
    constexpr std::size_t size = (1 << 16) + 5;
    Data data{std::to_string(odd) + " among " + std::to_string(rest), type,
              std::vector(size, encode(type, rest)), std::vector(size, encode(type, 1))};
    data.x[0] = encode(type, odd);
    return data;
  }
};

TEST_P(Reductions, SumsRoundOnce) {
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {0x1p100, 1, -0x1p100}), 1));
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {0x1p24, 1}), 16777216));
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {0x1p24, 3}), 16777220));
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {0x1p24, 1, 0x1p-100}), 16777218));
  EXPECT_TRUE(gives(sum, make_data(Type::f64, {0x1p53, 1, 0x1p-1074}), 0x1p53 + 2));
  // Below a power of two the boundary is half as far away.
  EXPECT_TRUE(gives(sum, make_data(Type::f64, {0x1p53, -0.5}), 0x1p53));
  EXPECT_TRUE(gives(sum, make_data(Type::f64, {0x1p53, -0.5, -0x1p-1074}), 0x1p53 - 1));
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {0x1p24, -0.5, -0x1p-149}), 0x1p24 - 1));
}

TEST_P(Reductions, OnlyTheResultOverflows) {
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {FLT_MAX, FLT_MAX, -FLT_MAX}), FLT_MAX));
  EXPECT_TRUE(gives(sum, make_data(Type::f64, {DBL_MAX, DBL_MAX, -DBL_MAX}), DBL_MAX));
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {FLT_MAX, FLT_MAX}), inf));
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {FLT_MAX, 0x1p103}), inf));
  EXPECT_TRUE(gives(sum, make_data(Type::f32, {FLT_MAX, 0x1p103, -0x1p-149}), FLT_MAX));
  EXPECT_TRUE(gives(sum, make_data(Type::f64, {-DBL_MAX, -0x1p970}), -inf));
  EXPECT_TRUE(gives(sum, make_data(Type::f64, {-DBL_MAX, -0x1p970, 0x1p-1074}), -DBL_MAX));
  EXPECT_TRUE(gives(dot, make_data(Type::f32, {0x1p100, 0x1p100, 3}, {0x1p100, -0x1p100, 5}), 15));
  EXPECT_TRUE(gives(dot, make_data(Type::f64, {DBL_MAX, DBL_MAX, 3}, {DBL_MAX, -DBL_MAX, 5}), 15));
  EXPECT_TRUE(gives(norm, make_data(Type::f32, {0x3p70, 0x4p70}), 0x5p70));
  EXPECT_TRUE(gives(norm, make_data(Type::f64, {0x3p700, 0x4p700}), 0x5p700));
  EXPECT_TRUE(gives(norm, make_data(Type::f64, {DBL_MAX, 1}), DBL_MAX));
  EXPECT_TRUE(gives(distance, make_data(Type::f64, {DBL_MAX}, {-DBL_MAX}), inf));
  EXPECT_TRUE(gives(distance, make_data(Type::f64, {DBL_MAX}, {-0x1p969}), DBL_MAX));
}

TEST_P(Reductions, OnlyTheResultUnderflows) {
  const std::vector small(1024, 0x1p-79);
  EXPECT_TRUE(gives(dot, make_data(Type::f32, small, small), 0x1p-148));
  const std::vector smaller(1024, 0x1p-542);
  EXPECT_TRUE(gives(dot, make_data(Type::f64, smaller, smaller), 0x1p-1074));
  EXPECT_TRUE(gives(dot, make_data(Type::f32, {0x1p-100}, {-0x1p-100}), -0.0));
  EXPECT_TRUE(gives(dot, make_data(Type::f64, {0x1p-1074}, {-0x1p-1074}), -0.0));
  EXPECT_TRUE(gives(dot, make_data(Type::f64, {0x1p-1074}, {0.5}), 0));
  EXPECT_TRUE(
      gives(dot, make_data(Type::f64, {0x1p-1074, 0x1p-1074}, {0.5, 0x1p-1074}), 0x1p-1074));
  EXPECT_TRUE(gives(norm, make_data(Type::f32, {0x3p-100, 0x4p-100}), 0x5p-100));
  EXPECT_TRUE(gives(norm, make_data(Type::f64, {0x3p-1074, 0x4p-1074}), 0x5p-1074));
}

TEST_P(Reductions, DistanceSubtractsFirst) {
  EXPECT_TRUE(gives(distance, make_data(Type::f32, {512695}, {512804}), 109));
  for (const Type type : real_types) {
    Data data = make_data(Kind::whole_range, type, 1001);
    data.y = data.x;
    EXPECT_TRUE(gives(distance, data, 0));
  }
}

TEST_P(Reductions, SumsAreWiderThanShortElements) {
  const double big = 32000;
  EXPECT_TRUE(gives(sum, make_data(Type::f16, {big, big, big, big, -big, -big, -big, -big}), 0));
  EXPECT_TRUE(gives(sum, make_data(Type::f16, {big, big, big, 1}), 96001));
  EXPECT_TRUE(gives(sum, make_data(Type::bf16, {256, 1}), 257));
  EXPECT_TRUE(gives(sum, make_data(Type::i32, std::vector(4, 0x1p30)), 4294967296));
  EXPECT_TRUE(gives(dot, make_data(Type::i32, {-0x1p31}, {-0x1p31}), 0x1p62));
  EXPECT_TRUE(gives(squared_distance, make_data(Type::i32, {0x1p30}, {-0x1p30}), 0x1p62));
  EXPECT_TRUE(gives(sum, make_data(Type::i64, {0x1p62, 0x1p62}), -0x1p63));
}

TEST_P(Reductions, AnExactZeroIsPositive) {
  for (const Type type : real_types) {
    EXPECT_TRUE(gives(sum, make_data(type, {-0.0}), 0));
    EXPECT_TRUE(gives(sum, make_data(type, std::vector(5000, -0.0)), 0));
    EXPECT_TRUE(gives(dot, make_data(type, {0, 1}, {-1, -0.0}), 0));
    EXPECT_TRUE(gives(sum, make_data(type, {-1, 1}), 0));
  }
}

TEST_P(Reductions, NonFiniteTerms) {
  for (const Type type : real_types) {
    EXPECT_TRUE(gives(sum, make_data(type, {1, -inf, 2}), -inf));
    EXPECT_TRUE(gives(sum, make_data(type, {inf, 1, -inf}), nan));
    EXPECT_TRUE(gives(sum, make_data(type, {inf, -nan}), nan));
    EXPECT_TRUE(gives(dot, make_data(type, {inf, 1}, {0, 1}), nan));
    EXPECT_TRUE(gives(dot, make_data(type, {inf, -2}, {-1, inf}), -inf));
    EXPECT_TRUE(gives(norm, make_data(type, {inf, -inf}), inf));
    EXPECT_TRUE(gives(norm, make_data(type, {inf, nan}), nan));
    EXPECT_TRUE(gives(distance, make_data(type, {inf, 1}, {-inf, inf}), inf));
    EXPECT_TRUE(gives(squared_distance, make_data(type, {inf}, {inf}), nan));
  }
  // A finite term that is too large for the type is no infinity.
  EXPECT_TRUE(gives(sum, make_data(Type::f64, {DBL_MAX, DBL_MAX, -inf}), -inf));
  EXPECT_TRUE(gives(dot, make_data(Type::f64, {DBL_MAX, inf}, {DBL_MAX, -1}), -inf));
}

TEST_P(Reductions, ExtremesOfSpecialValues) {
  for (const Type type : real_types) {
    EXPECT_TRUE(gives(min, make_data(type, std::vector(10, inf)), inf));
    EXPECT_TRUE(gives(argmin, make_data(type, std::vector(10, inf)), 0));
    EXPECT_TRUE(gives(argmax, make_data(type, {-inf}), 0));
    EXPECT_TRUE(gives(max, make_data(type, {1, -nan, inf, nan}), nan));
    EXPECT_TRUE(gives(argmax, make_data(type, {1, -nan, inf, nan}), 1));
    EXPECT_TRUE(gives(argmin, make_data(type, {1, nan, -inf, -nan}), 1));
    for (const double zero : {0.0, -0.0}) {
      EXPECT_TRUE(gives(max, make_data(type, {zero, -zero}), 0.0));
      EXPECT_TRUE(gives(min, make_data(type, {zero, -zero}), -0.0));
    }
  }
  for (const Type type : integer_types) {
    for (const Bits limit : {format(type).sign(), format(type).sign() - 1}) {
      const std::vector limits(100, limit);
      EXPECT_TRUE(reduces_right(context(), {"the type's limit", type, limits, limits}));
    }
  }
}

TEST_P(Reductions, EqualValuesGiveIndexZeroOnAnyThreadCount) {
  for (const int threads : {1, 2, 3, 7}) {
    const ThreadCount count(threads);
    for (const std::size_t size : {20, 300'000}) {
      const Data data = make_data(Type::f32, std::vector(size, 7.0));
      EXPECT_TRUE(gives(argmax, data, 0));
      EXPECT_TRUE(gives(argmin, data, 0));
    }
  }
}

TEST_P(Reductions, TiesGoToTheLowestIndexAtEveryEdge) {
  for (const Type type : all_types) {
    const Data data = one_among(type, 0, 0);
    for (const Arrangement& arrangement : {Arrangement{}, Arrangement{.stride = -1}}) {
      Guarded x(context(), type, data.x, arrangement);
      for (const std::size_t index : edges(data.size())) {
        x.set(index, encode(type, 5));
        ASSERT_EQ(reduce(context(), argmax, x), index)
            << name(type) << ", " << describe(arrangement);
      }
    }
  }
}

TEST_P(Reductions, AnExtremeAtEveryEdge) {
  for (const Type type : all_types) {
    ASSERT_TRUE(right_at_every_edge(one_among(type, -1000, 0), {sum, min, argmin}));
  }
}

TEST_P(Reductions, ASignedZeroAtEveryEdge) {
  for (const Type type : real_types) {
    ASSERT_TRUE(right_at_every_edge(one_among(type, 0.0, -0.0), {max, argmax}));
  }
}

TEST_P(Reductions, ANonFiniteValueAtEveryEdge) {
  for (const Type type : real_types) {
    ASSERT_TRUE(right_at_every_edge(one_among(type, -nan, 1), {dot, max, argmin}));
    ASSERT_TRUE(right_at_every_edge(one_among(type, -inf, 1), {sum, distance}));
  }
}

TEST_P(Reductions, ATieBreakerAtEveryEdge) {
  for (const Type type : real_types) {
    Data data = one_among(type, std::ldexp(1, format(type).lowest), 0);
    data.x[100] = encode(type, 0x1p15);
    data.x[50'000] = encode(type, std::ldexp(0x1p15, -format(sum_type(type)).fraction - 1));
    ASSERT_TRUE(right_at_every_edge(data, {sum, dot}));
  }
}

TEST_P(Reductions, AtEveryAlignment) {
  constexpr std::array of_two_arrays{dot, squared_distance};
  for (const Type type : all_types) {
    for (const std::size_t size : {3, 1025}) {
      const Data data = make_data(Kind::uniform, type, size);
      const Truth truth(data);
      const std::size_t lanes = 16 / format(type).bytes;
      for (std::size_t i = 0; i < lanes * lanes; ++i) {
        const Problem problem(context(), data, truth, {{i % lanes}, {i / lanes}});
        ASSERT_TRUE(problem.reduces_right(Delivery::returned,
                                          i < lanes ? reductions_of(type) : of_two_arrays));
      }
    }
  }
}

TEST_P(Reductions, StrideZeroRepeatsAnInput) {
  for (const Type type : all_types) {
    Data data = make_data(Kind::uniform, type, 70'001);
    data.x.assign(data.size(), data.x[0]);
    ASSERT_TRUE(reduces_right(context(), data, {.x = {.stride = 0}}));
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Reductions);

}  // namespace
}  // namespace test
