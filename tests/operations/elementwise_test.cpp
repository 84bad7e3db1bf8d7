#include <cmath>
#include <limits>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Elementwise = BackendTest;

constexpr std::array add_only{Op::add};

TEST_P(Elementwise, SizesRoundEveryEdge) {
  for (const Type type : all_types) {
    for (const std::size_t size : {0,   1,   2,    3,    7,    8,    9,    31,   33,   255,
                                   256, 257, 1023, 1024, 1025, 2047, 2049, 4096, 8193, 70'001}) {
      ASSERT_TRUE(maps_right(context(), make_data(Kind::uniform, type, size)));
    }
  }
}

TEST_P(Elementwise, MillionsOfElements) {
  constexpr std::array axpby_only{Op::axpby};
  for (const Type type : {Type::f32, Type::i64}) {
    const Data data = make_data(Kind::uniform, type, 2'200'003);
    ASSERT_TRUE(maps_right(context(), data, {}, add_only));
    ASSERT_TRUE(maps_right(context(), data, {{1}, {2}, {3}}, axpby_only));
  }
}

TEST_P(Elementwise, EveryOperationBeyondEightMiB) {
  if (!on_device()) GTEST_SKIP() << "only a GPU changes its kernel at this size";
  for (const Type type : {Type::f64, Type::i32, Type::f16}) {
    ASSERT_TRUE(
        maps_right(context(), make_data(Kind::uniform, type, (8 << 20) / format(type).bytes + 3)));
  }
}

TEST_P(Elementwise, AnyBitPattern) {
  for (const Type type : all_types) {
    ASSERT_TRUE(maps_right(context(), make_data(Kind::any_bits, type, 20'011)));
  }
}

TEST_P(Elementwise, SubnormalsAndCancellation) {
  for (const Type type : real_types) {
    for (const Kind kind : {Kind::subnormals, Kind::tiny_products, Kind::close_pairs}) {
      ASSERT_TRUE(maps_right(context(), make_data(kind, type, 1001)));
    }
  }
}

TEST_P(Elementwise, EveryPairOfSpecialValues) {
  for (const Type type : all_types) {
    const Format& f = format(type);
    const std::array specials{Bits{0},          Bits{1},          Bits{1} << f.fraction,
                              encode(type, 1),  f.infinity() - 1, f.infinity(),
                              f.infinity() + 1, f.quiet_nan()};
    Data data{"special values", type, {}, {}};
    for (std::size_t pair = 0; pair < 16 * 16; ++pair) {
      const auto pick = [&](std::size_t i) { return specials[i / 2] ^ (i % 2 * f.sign()); };
      data.x.push_back(pick(pair / 16));
      data.y.push_back(pick(pair % 16));
    }
    ASSERT_TRUE(maps_right(context(), data));
  }
}

TEST_P(Elementwise, AddAtEveryAlignment) {
  for (const Type type : {Type::f32, Type::f64, Type::f16}) {
    const Data data = make_data(Kind::uniform, type, 1025);
    const std::size_t offsets = type == Type::f64 ? 4 : 8;
    for (std::size_t i = 0; i < offsets * offsets * offsets; ++i) {
      // On pinned memory a GPU shifts packs however few they are.
      for (const Place place : {Place::compute, Place::pinned}) {
        const Arrangements arrangements{{i % offsets},
                                        {i / offsets % offsets},
                                        {.offset = i / offsets / offsets, .place = place}};
        ASSERT_TRUE(maps_right(context(), data, arrangements, add_only));
      }
    }
  }
}

TEST_P(Elementwise, Misaligned) {
  for (const Type type : all_types) {
    for (const std::size_t size : {1, 2, 6, 17, 4101, 131'075}) {
      if (size > 4101 && !on_device()) continue;  // Only a GPU maps larger arrays another way.
      const Data data = make_data(Kind::uniform, type, size);
      for (const Arrangements& arrangements : std::array<Arrangements, 4>{
               {{{1}, {1}, {1}}, {{0}, {0}, {3}}, {{7}, {2}, {0}}, {{5}, {4}, {6}}}}) {
        ASSERT_TRUE(maps_right(context(), data, arrangements));
      }
    }
  }
}

TEST_P(Elementwise, Strided) {
  constexpr std::array<std::array<std::ptrdiff_t, 3>, 8> strides{{{2, 2, 2},
                                                                  {-1, -1, -1},
                                                                  {-1, 1, 1},
                                                                  {1, 3, 1},
                                                                  {1, 1, -1},
                                                                  {1, 1, 2},
                                                                  {-3, 5, -2},
                                                                  {33, 1, 32}}};
  for (const Type type : all_types) {
    for (const std::size_t size : {1, 2, 2501}) {
      const Data data = make_data(Kind::uniform, type, size);
      for (const auto [x, y, out] : strides) {
        ASSERT_TRUE(maps_right(context(), data, {{0, x}, {1, y}, {0, out}}));
      }
    }
  }
}

TEST_P(Elementwise, StrideZeroRepeatsAnInput) {
  for (const Type type : all_types) {
    Data data = make_data(Kind::uniform, type, 3001);
    data.y.assign(data.size(), data.y[0]);
    ASSERT_TRUE(maps_right(context(), data, {.y = {.stride = 0}}));
    std::swap(data.x, data.y);
    ASSERT_TRUE(maps_right(context(), data, {.x = {.stride = 0}}));
    ASSERT_TRUE(maps_right(context(), make_data(Kind::uniform, type, 1), {.out = {.stride = 0}}));
  }
}

TEST_P(Elementwise, InPlace) {
  for (const Type type : all_types) {
    const Data data = make_data(Kind::uniform, type, 5003);
    for (const Arrangement& arrangement :
         {Arrangement{}, Arrangement{.offset = 3}, Arrangement{.stride = -2}}) {
      ASSERT_TRUE(maps_right_in_place(context(), data, arrangement));
    }
  }
}

TEST_P(Elementwise, QueuedCallsRunInOrder) {
  tv::Buffer<std::int64_t> x(context(), 100'003);
  tv::Buffer<std::int64_t> y(context(), x.size());
  tv::Buffer<std::int64_t> total(context(), 1);
  tv::fill(context(), 1, x);
  for (int i = 0; i < 20; ++i) {
    tv::add(context(), x, x, y);
    tv::add(context(), x, y, x);
  }
  tv::sum(context(), x, total);
  EXPECT_EQ(tv::max(context(), total), 3'486'784'401 * 100'003);  // 3^20 each
}

TEST_P(Elementwise, ScalingNanByZeroGivesNan) {
  std::vector x{std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()};
  const tv::Buffer<float> odd = tv::upload(context(), x);
  tv::scale(context(), 0, odd, x);
  EXPECT_TRUE(std::isnan(x[0]) && std::isnan(x[1]));
  x = {1, 1};
  tv::axpby(context(), 1, x, 0, odd, x);
  EXPECT_TRUE(std::isnan(x[0]) && std::isnan(x[1]));
}

TEST_P(Elementwise, AxpbyFusesTheFirstProductOnly) {
  const float wide = 1 + 0x1p-12F;  // Its square is 1 + 2^-11 + 2^-24, one bit too long.
  const std::array x{wide};
  const std::array y{-wide};
  std::array<float, 1> out{};
  tv::axpby(context(), wide, x, wide, y, out);
  EXPECT_EQ(out[0], 0x1p-24F);
}

TEST_P(Elementwise, ScalarsConvertToTheElementType) {
  std::array<float, 1> x{3};
  tv::scale(context(), 0.1, x, x);
  EXPECT_EQ(x[0], 0.1F * 3);
  std::array<tv::float16, 1> half{};
  tv::fill(context(), 2049, half);
  EXPECT_EQ(half[0], 2048.0F);
  std::array<std::int64_t, 1> whole{};
  tv::fill(context(), (std::int64_t{1} << 62) + 1, whole);
  EXPECT_EQ(whole[0], (std::int64_t{1} << 62) + 1);
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Elementwise);

}  // namespace
}  // namespace test
