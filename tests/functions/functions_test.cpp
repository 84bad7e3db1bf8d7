// divide, sqrt, exp, log, tanh and erf. check_functions.cpp tries all floats.

#include "tests/functions/reference.hpp"
#include "tests/support/fixture.hpp"
#include "tests/support/random.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

/// For one of the functions, each lies within 2^-49 of the middle of two floats.
constexpr std::array hard_cases{
    0x1.cd3982p-14F,  0x1.8d7cb6p-12F, 0x1.cb763ap-12F, 0x1.344e9cp-5F,   0x1.cce332p+0F,
    0x1.036492p+1F,   0x1.62b666p+1F,  0x1.97f0f6p+4F,  0x1.112856p+6F,   -0x1.c1c4b8p-10F,
    -0x1.6e1ddp-8F,   -0x1.e1dbe2p-8F, -0x1.548c34p-7F, -0x1.7acc62p+3F,  -0x1.d2259ap+3F,
    0x1.827a74p-7F,   0x1.2f1fd6p+3F,  0x1.bacb4ap+25F, 0x1.b121a6p+76F,  0x1.6351d8p+95F,
    0x1.86fbc4p-10F,  0x1.dc0accp-2F,  0x1.5969ap+2F,   -0x1.86fbc4p-10F, -0x1.dc0accp-2F,
    -0x1.5969ap+2F,   0x1.81d5acp-13F, 0x1.800afap-12F, 0x1.4b473ap-9F,   -0x1.81d5acp-13F,
    -0x1.800afap-12F, -0x1.4b473ap-9F};

/// Where results overflow, underflow or reach 1.
constexpr std::array edges{0.0F,       1.0F,      0x1p-149F,  0x1p-126F, 88.72284F, 87.33655F,
                           103.97208F, 9.010913F, 3.9192059F, 4.0F,      10.0F,     0x1.fffffep127F,
                           INFINITY,   NAN};

std::vector<float> sample_floats() {
  std::vector<float> x(hard_cases.begin(), hard_cases.end());
  for (const float edge : edges) {
    for (const float y : {std::nextafter(edge, 0.0F), edge, std::nextafter(edge, INFINITY)})
      x.insert(x.end(), {y, -y});
  }
  Random random(1);
  while (x.size() < 200'000) {
    x.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(
        random.coin() ? random.bits() : random.real(format(Type::f32), -14, 6))));
  }
  return x;
}

template <class T>
std::vector<T> every() {
  std::vector<T> x(1 << 16);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = T::from_bits(i);
  return x;
}

class Functions : public BackendTest {
 protected:
  /// Runs `map(x, out)` on a vector, and on a transposed matrix, which has other kernels.
  template <class T>
  static void check(const std::vector<T>& x, const auto& map, const auto& right) {
    const tv::Buffer<T> in = tv::upload(context(), x);
    tv::Buffer<T> out(context(), x.size());
    const auto rows = std::ssize(x) / 16;
    for (const bool transposed : {false, true}) {
      if (transposed && !context().is_exact()) break;
      const tv::NdView<const T> from(in.data(), {rows, 16},
                                     {transposed ? 1 : 16, transposed ? rows : 1}, in.memory());
      map(from, tv::NdView<T>(out.view(), {rows, 16}));
      std::vector<T> found(x.size());
      tv::copy(context(), out, found);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const T argument = x[transposed ? i / 16 + i % 16 * rows : i];
        ASSERT_TRUE(has_bits(found[i], bits_of(right(argument))))
            << std::hexfloat << static_cast<double>(argument);
      }
    }
  }

  template <class T>
  static void check_functions(const std::vector<T>& x) {
    for (const Op op : functions) {
      SCOPED_TRACE(name(op));
      check(
          x, [&](auto in, auto out) { apply(context(), op, in, out); },
          [&](T value) { return correctly_rounded(op, value); });
    }
  }

  /// A double has more than twice the digits of the narrower reals, so it rounds no differently.
  template <class T>
  static void check_division_and_root(const std::vector<T>& x) {
    check(
        x, [&](auto in, auto out) { tv::sqrt(context(), in, out); },
        [](T value) { return static_cast<T>(std::sqrt(static_cast<double>(value))); });
    for (const double divisor : {3.0, -0.0, 0.007}) {
      const auto by = static_cast<T>(divisor);
      const tv::Buffer<T> y = tv::upload(context(), std::vector{by});
      check(
          x, [&](auto in, auto out) { tv::divide(context(), in, y, out); },
          [&](T value) {
            return static_cast<T>(static_cast<double>(value) / static_cast<double>(by));
          });
    }
  }
};

TEST_P(Functions, FloatsAreCorrectlyRounded) { check_functions(sample_floats()); }
TEST_P(Functions, EveryFloat16IsCorrectlyRounded) { check_functions(every<tv::float16>()); }
TEST_P(Functions, EveryBfloat16IsCorrectlyRounded) { check_functions(every<tv::bfloat16>()); }

TEST_P(Functions, DivisionAndRootAreCorrectlyRounded) {
  check_division_and_root(sample_floats());
  check_division_and_root(every<tv::float16>());
  check_division_and_root(every<tv::bfloat16>());
  check_division_and_root(elements<double>(make_data(Kind::any_bits, Type::f64, 4096).x));
}

TEST_P(Functions, OtherTypesAreRefused) {
  std::vector<double> reals(4);
  std::vector<int> integers(4);
  const tv::NdView transposed(reals.data(), {2, 2}, {1, 2});
  EXPECT_THROW(tv::detail::map_arrays(context(), Op::exp, reals, reals, reals), tv::Error);
  EXPECT_THROW(tv::detail::map_arrays(context(), Op::erf, transposed, transposed, transposed),
               tv::Error);
  EXPECT_THROW(tv::detail::map_arrays(context(), Op::divide, integers, integers, integers),
               tv::Error);
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Functions);

}  // namespace
}  // namespace test
