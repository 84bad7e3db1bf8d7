// All 65,536 values of float16 and of bfloat16.

#include "truevec/float16.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/support/fixture.hpp"

namespace test {
namespace {

constexpr std::array short_types{Type::f16, Type::bf16};

template <class Wide>
Bits narrow(Type type, Wide value) {
  return type == Type::f16 ? tv::float16(value).bits() : tv::bfloat16(value).bits();
}

float widen(Type type, Bits bits) {
  const auto word = static_cast<std::uint16_t>(bits);
  if (type == Type::f16) return tv::float16::from_bits(word);
  return tv::bfloat16::from_bits(word);
}

/// Each midpoint goes to its even neighbour, and the values next to it go to the nearer.
template <class Wide>
void check_midpoints(Type type) {
  const Format& f = format(type);
  for (Bits below = 0; below < f.infinity(); ++below) {
    const double above =
        f.is_finite(below + 1) ? decode(type, below + 1) : std::ldexp(2, f.highest);
    for (const Bits sign : {Bits{0}, f.sign()}) {
      const auto middle = static_cast<Wide>((decode(type, below) + above) / (sign == 0 ? 2 : -2));
      ASSERT_EQ(narrow(type, middle), sign | (below + below % 2)) << middle;
      ASSERT_EQ(narrow(type, std::nextafter(middle, Wide{0})), sign | below) << middle;
      ASSERT_EQ(narrow(type, std::nextafter(middle, 2 * middle)), sign | (below + 1)) << middle;
    }
  }
}

template <class T>
void check_limits(Type type) {
  using Limits = std::numeric_limits<T>;
  const Format& f = format(type);
  EXPECT_EQ(Limits::digits, f.fraction + 1);
  EXPECT_EQ(Limits::max_exponent, f.highest + 1);
  EXPECT_EQ(Limits::min_exponent, f.lowest + f.fraction + 1);
  EXPECT_EQ(float{Limits::max()}, std::ldexp(2 - std::ldexp(1, -f.fraction), f.highest));
  EXPECT_EQ(float{Limits::lowest()}, -Limits::max());
  EXPECT_EQ(float{Limits::min()}, std::ldexp(1, f.lowest + f.fraction));
  EXPECT_EQ(float{Limits::denorm_min()}, std::ldexp(1, f.lowest));
  EXPECT_EQ(float{Limits::epsilon()}, std::ldexp(1, -f.fraction));
  EXPECT_EQ(Limits::infinity().bits(), f.infinity());
  EXPECT_EQ(Limits::quiet_NaN().bits(), f.quiet_nan());
}

TEST(ShortFloat, EveryValueWidensExactlyAndComesBack) {
  for (const Type type : short_types) {
    for (Bits bits = 0; bits <= 0xffff; ++bits) {
      const float wide = widen(type, bits);
      if (format(type).is_nan(bits)) {
        ASSERT_TRUE(std::isnan(wide) && format(type).is_nan(narrow(type, wide))) << bits;
        continue;
      }
      ASSERT_EQ(encode(Type::f32, wide), encode(Type::f32, decode(type, bits))) << bits;
      ASSERT_EQ(narrow(type, wide), bits);
      ASSERT_EQ(narrow(type, double{wide}), bits);
    }
  }
}

TEST(ShortFloat, EveryMidpointRoundsToEven) {
  for (const Type type : short_types) {
    check_midpoints<float>(type);
    check_midpoints<double>(type);
  }
}

TEST(ShortFloat, AnyFloatOrDoubleRoundsToNearest) {
  for (const Type wide : {Type::f32, Type::f64}) {
    Data data = make_data(Kind::any_bits, wide, 50'000);
    // A NaN whose payload lies wholly in the bits that are dropped.
    data.x[0] = format(wide).infinity() + 1;
    for (const Type type : short_types) {
      for (const Bits bits : data.x) {
        const Bits got = wide == Type::f32
                             ? narrow(type, std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                             : narrow(type, std::bit_cast<double>(bits));
        ASSERT_EQ(got, encode(type, decode(wide, bits))) << describe(wide, bits);
      }
    }
  }
}

TEST(ShortFloat, Limits) {
  check_limits<tv::float16>(Type::f16);
  check_limits<tv::bfloat16>(Type::bf16);
}

class ShortFloats : public BackendTest {
 protected:
  /// Each x of the type in turn, beside a random y.
  static Data every_value(Type type) {
    Data data = make_data(Kind::any_bits, type, 0x10000);
    std::iota(data.x.begin(), data.x.end(), 0);
    return data;
  }
};

TEST_P(ShortFloats, EveryValueThroughEveryMap) {
  for (const Type type : short_types) {
    Data data = every_value(type);
    ASSERT_TRUE(maps_right(context(), data));
    // The sum of neighbours is a tie, wherever it does not fit.
    std::iota(data.y.begin(), data.y.end() - 1, 1);
    ASSERT_TRUE(maps_right(context(), data, {.out = {.stride = 2}}));
  }
}

TEST_P(ShortFloats, EveryValueThroughEveryReduction) {
  for (const Type type : short_types) {
    const Data all = every_value(type);
    // A few binades at a time, so that the smallest values show in the result.
    constexpr std::size_t step = 512;
    for (auto first = all.x.begin(); first != all.x.end(); first += step) {
      const Data data{"from " + describe(type, *first),
                      type,
                      {first, first + step},
                      std::vector(step, encode(type, 0.75))};
      ASSERT_TRUE(Problem(context(), data, Truth(data)).reduces_right());
    }
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(ShortFloats);

}  // namespace
}  // namespace test
