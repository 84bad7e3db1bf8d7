// uniform and normal. tests/python/test_random.py checks their distributions.

#include <numbers>

#include "core/ops/philox.hpp"
#include "tests/functions/hash.hpp"
#include "tests/support/fixture.hpp"

namespace test {
namespace {

using Words = std::array<std::uint32_t, 4>;

Words philox_of(Words counter, Bits key) {
  return std::bit_cast<Words>(
      tv::detail::philox(std::bit_cast<tv::detail::PhiloxWords>(counter), key));
}

TEST(Philox, GivesThePublishedVectors) {
  EXPECT_EQ(philox_of({}, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox_of({~0U, ~0U, ~0U, ~0U}, ~Bits{0}),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox_of({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

constexpr Bits seed = 0xfedcba9876543210;
/// The last two cross a word of the counter, and the end of the indices.
constexpr Bits starts[]{0, 1, 6, (Bits{1} << 34) - 101, ~Bits{0} - 100};

/// The bits of the element with this index, at the top of the result.
template <class T>
Bits word_at(Bits index) {
  const Bits block = index / (sizeof(T) == 8 ? 2 : 4);
  const Words words = philox_of(
      {static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(block >> 32), 0, 0}, seed);
  return sizeof(T) == 8 ? Bits{words[index % 2 * 2 + 1]} << 32 | words[index % 2 * 2]
                        : Bits{words[index % 4]} << 32;
}

template <class T>
double normal_at(Bits index) {
  const auto fraction = [](Bits word) {
    const int kept = sizeof(T) == 8 ? 52 : 32;
    return std::ldexp(static_cast<long double>(word >> (64 - kept)) + 0.5, -kept);
  };
  const long double radius = std::sqrt(-2 * std::log(fraction(word_at<T>(index & ~Bits{1}))));
  const long double angle = 2 * std::numbers::pi_v<long double> * fraction(word_at<T>(index | 1));
  return static_cast<double>(radius * (index % 2 == 0 ? std::cos(angle) : std::sin(angle)));
}

class RandomNumbers : public BackendTest {
 protected:
  template <class T>
  static std::vector<T> drawn(Op op, std::size_t size, Bits start = 0) {
    tv::Buffer<T> there(context(), size);
    tv::detail::draw(context(), op, there, seed, start);
    std::vector<T> here(size);
    tv::copy(context(), there, here);
    return here;
  }

  template <class T>
  static void check_definitions() {
    constexpr std::size_t size = 1203;
    for (const Bits start : starts) {
      if constexpr (std::is_integral_v<T>) {
        const std::vector<T> bits = drawn<T>(Op::random_bits, size, start);
        for (std::size_t i = 0; i < size; ++i)
          ASSERT_EQ(bits_of(bits[i]), word_at<T>(start + i) >> (64 - 8 * sizeof(T)));
      } else {
        const std::vector<T> uniform = drawn<T>(Op::uniform, size, start);
        const std::vector<T> normal = drawn<T>(Op::normal, size, start);
        constexpr int digits = std::numeric_limits<T>::digits;
        for (std::size_t i = 0; i < size; ++i) {
          ASSERT_EQ(static_cast<double>(uniform[i]),
                    std::ldexp(word_at<T>(start + i) >> (64 - digits), -digits));
          const auto right = static_cast<double>(static_cast<T>(normal_at<T>(start + i)));
          ASSERT_NEAR(static_cast<double>(normal[i]), right, 0x1p-50 * std::fabs(right));
        }
      }
    }
  }

  /// A 5 x 37 x 43 array with these strides, `first` elements into its memory, holds the numbers of
  /// a vector, and nothing else is written.
  template <class T>
  static void check_layout(tv::Context& drawing, Op op, bool on_host,
                           std::array<std::int64_t, 3> strides, std::int64_t first) {
    const std::vector<T> flat = drawn<T>(op, std::size_t{5} * 37 * 43, 3);
    std::vector<T> found(20'000, T(-9));
    std::vector<T> right = found;
    for (std::int64_t i = 0; i < std::ssize(flat); ++i)
      right[first + i / 43 / 37 * strides[0] + i / 43 % 37 * strides[1] + i % 43 * strides[2]] =
          flat[i];
    tv::Buffer<T> there = tv::upload(drawing, found);
    tv::detail::draw(drawing, op,
                     tv::NdView<T>((on_host ? found.data() : there.data()) + first, {5, 37, 43},
                                   {strides[0], strides[1], strides[2]},
                                   on_host ? tv::Memory::host : drawing.memory()),
                     seed, 3);
    if (!on_host) tv::copy(drawing, there, found);
    EXPECT_TRUE(bits_of(found) == bits_of(right)) << name(op) << " at stride " << strides[2];
  }

  static void check_layouts(tv::Context& drawing, bool on_host) {
    const auto check = [&](std::array<std::int64_t, 3> strides, std::int64_t first) {
      check_layout<float>(drawing, Op::normal, on_host, strides, first);
      check_layout<double>(drawing, Op::uniform, on_host, strides, first);
    };
    check({1591, 43, 1}, 1);
    check({3182, 86, 2}, 0);
    check({-1591, -43, -1}, 9000);
    if (!drawing.is_exact()) return;
    check({2000, 50, 1}, 2);
    check({1, 5, 185}, 0);
    check({-1600, 1, 37}, 7000);
  }
};

TEST_P(RandomNumbers, FollowTheirDefinitions) {
  check_definitions<float>();
  check_definitions<double>();
  check_definitions<tv::float16>();
  check_definitions<tv::bfloat16>();
  check_definitions<std::int32_t>();
  check_definitions<std::int64_t>();
}

// These change only in a major version.
TEST_P(RandomNumbers, HaveTheSameBitsEverywhere) {
  constexpr std::size_t size = 300'007;
  EXPECT_EQ(hash_of(drawn<float>(Op::uniform, size)), 0xee0fb2c2f18ad856U);
  EXPECT_EQ(hash_of(drawn<double>(Op::uniform, size)), 0xc35453e3a62c7921U);
  EXPECT_EQ(hash_of(drawn<float>(Op::normal, size)), 0xea70e10dedb33829U);
  EXPECT_EQ(hash_of(drawn<double>(Op::normal, size)), 0xdb94f6675cbfeb33U);
  EXPECT_EQ(hash_of(drawn<tv::float16>(Op::normal, size)), 0x033249512292b23eU);
  EXPECT_EQ(hash_of(drawn<tv::bfloat16>(Op::normal, size)), 0xea82f35c8c66f85dU);
}

TEST_P(RandomNumbers, SmokeOfStrides) { check_layouts(context(), false); }

TEST_P(RandomNumbers, GoOnWhereAGpusThreadsLoop) {
  constexpr std::int64_t first = (1 << 22) - 2000;
  const std::vector<double> whole = drawn<double>(Op::uniform, first + 5001);
  EXPECT_TRUE(
      std::ranges::equal(std::span(whole).subspan(first), drawn<double>(Op::uniform, 5001, first)));
}

TEST_P(RandomNumbers, DoNotDependOnHowHostArraysAreCut) {
  for (const tv::ContextOptions& options :
       {tv::ContextOptions{}, tv::ContextOptions{.memory_budget = 5000},
        tv::ContextOptions{.pipeline_streams = 3, .memory_budget = 5000}}) {
    tv::Context drawing(GetParam(), options);
    check_layouts(drawing, true);
  }
}

TEST_P(RandomNumbers, HaveTypedCalls) {
  std::vector<float> out(9);
  tv::uniform(context(), out, seed);
  EXPECT_EQ(out, drawn<float>(Op::uniform, 9));
  tv::normal(context(), out, seed, 5);
  EXPECT_EQ(out, drawn<float>(Op::normal, 9, 5));
  EXPECT_THROW(tv::uniform(context(), tv::NdView(out.data(), {3, 3}, {0, 1}), seed), tv::Error);
  EXPECT_THROW(drawn<int>(Op::normal, 1), tv::Error);
  EXPECT_THROW(drawn<float>(Op::random_bits, 1), tv::Error);
}

TRUEVEC_TEST_ON_EVERY_BACKEND(RandomNumbers);

}  // namespace
}  // namespace test
