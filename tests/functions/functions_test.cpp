// divide, sqrt and the functions of one argument. check_functions.cpp tries all floats.

#include "tests/functions/hash.hpp"
#include "tests/functions/reference.hpp"
#include "tests/support/fixture.hpp"
#include "tests/support/random.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

/// With one sign or the other, those nearest to a tie for each function, and all that it names.
constexpr std::array hard_cases{
    0x1.d2259ap+3F,   0x1.e1dbe2p-8F,  0x1.c1c4b8p-10F,  0x1p-25F,         0x1.5a3f34p-21F,
    0x1.e7526ep-6F,   0x1.a7a04cp-14F, 0x1.853a6ep-9F,   0x1.84a5bap-4F,   0x1.94c582p-22F,
    0x1.eb97f8p-19F,  0x1.4a9cf4p-11F, 0x1.86fbc4p-10F,  0x1.dc0accp-2F,   0x1.5969ap+2F,
    0x1.a83722p-6F,   0x1p-24F,        0x1p-23F,         0x1.8p-23F,       0x1.4p-22F,
    0x1.250c02p-10F,  0x1.7431c6p+1F,  0x1.13e07p+1F,    0x1.fffffcp+1F,   0x1.745472p+0F,
    0x1.74c3fap-8F,   0x1.51904ep-3F,  0x1.19cc8p-23F,   0x1.b32842p-11F,  0x1.19cc8p-125F,
    0x1.1ad646p-4F,   0x1.f83792p-9F,  0x1.ac6ff4p-10F,  0x1.e00a3p+25F,   0x1.b121a6p+76F,
    0x1.bacb4ap+25F,  0x1.c09d7cp+27F, 0x1.5190cp+78F,   0x1.827a74p-7F,   0x1.2f1fd6p+3F,
    0x1.6351d8p+95F,  0x1.40f572p-2F,  0x1.22952p-128F,  0x1.22952p+127F,  0x1.22952p-127F,
    0x1.4d83bap+70F,  0x1.0acfc8p+67F, 0x1.7bdb9p+12F,   0x1.fddcf4p-98F,  0x1.800006p-21F,
    0x1.7ffffap-21F,  0x1.fb035ap-2F,  0x1.200036p-17F,  0x1.30bf04p+43F,  0x1.0f1fd6p+3F,
    0x1.1fffcap-17F,  0x1.1d9188p-9F,  0x1.487e0cp+103F, 0x1.33333p+13F,   0x1.95f654p+44F,
    0x1.524856p+80F,  0x1.2b9622p+67F, 0x1.3170fp+63F,   0x1.887814p+51F,  0x1.96344ep+117F,
    0x1.119ae6p+115F, 0x1.fa6748p+64F, 0x1.b0e75cp+59F,  0x1.296846p+111F, 0x1.78b08cp+11F,
    0x1.81d5acp-13F,  0x1.800afap-12F, 0x1.4b473ap-9F,   0x1p-12F};

/// Where results overflow, underflow or reach 1, and where a function changes its method.
constexpr std::array edges{0.0F,       1.0F,        0x1p-149F,   0x1p-126F,       88.72284F,
                           87.33655F,  103.97208F,  9.010913F,   3.9192059F,      4.0F,
                           10.0F,      17.32868F,   128.0F,      150.0F,          1e10F,
                           0x1p-11F,   0.99875923F, 0x1.fffp-1F, 0.41421356F,     2.4142136F,
                           1.5707964F, 3.1415927F,  0x1p30F,     0x1.f37c8ap+95F, 0x1.fffffep127F,
                           INFINITY,   NAN};

std::vector<float> sample_floats() {
  std::vector<float> x;
  for (const float hard : hard_cases) x.insert(x.end(), {hard, -hard});
  for (const float edge : edges) {
    for (const float y : {std::nextafter(edge, 0.0F), edge, std::nextafter(edge, INFINITY)})
      x.insert(x.end(), {y, -y});
  }
  // The near ties of sigmoid, and the tail of erfinv.
  for (int i = 1; i < 1000; ++i) {
    const auto k = static_cast<float>(i);
    x.insert(x.end(), {k * 0x1p-23F, -k * 0x1p-24F, 1 - k * k * 0x1p-24F});
  }
  Random random(1);
  while (x.size() < 100'016) {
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
    std::vector<Bits> expected(x.size());
    std::ranges::transform(x, expected.begin(), [&](T value) { return bits_of(right(value)); });
    for (const bool transposed : {false, true}) {
      if (transposed && !context().is_exact()) break;
      const tv::NdView<const T> from(in.data(), {rows, 16},
                                     {transposed ? 1 : 16, transposed ? rows : 1}, in.memory());
      map(from, tv::NdView<T>(out.view(), {rows, 16}));
      std::vector<T> found(x.size());
      tv::copy(context(), out, found);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const std::size_t at = transposed ? i / 16 + i % 16 * rows : i;
        ASSERT_TRUE(has_bits(found[i], expected[at]))
            << std::hexfloat << static_cast<double>(x[at]);
      }
    }
  }

  template <class T>
  static void check_functions(const std::vector<T>& x) {
    for (const Op op : functions) {
      SCOPED_TRACE(name(op));
      check(
          x, [&](auto in, auto out) { tv::detail::map_arrays(context(), op, in, in, out); },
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

/// The hard cases and the edges, in one whole block of a GPU and part of another.
TEST_P(Functions, Smoke) {
  std::vector<float> x = sample_floats();
  x.resize(1200);
  check_functions(x);
  check_functions(std::vector<tv::bfloat16>(x.begin(), x.end()));
}

TEST_P(Functions, DivisionAndRootAreCorrectlyRounded) {
  check_division_and_root(sample_floats());
  check_division_and_root(every<tv::float16>());
  check_division_and_root(every<tv::bfloat16>());
  check_division_and_root(elements<double>(make_data(Kind::any_bits, Type::f64, 4096).x));
}

TEST_P(Functions, HaveTypedCalls) {
  using Floats = std::vector<float>&;
  constexpr std::array<void (*)(tv::Context&, Floats, Floats), functions.size()> calls{
      tv::exp,  tv::log,   tv::tanh, tv::erf,   tv::sin,   tv::cos,   tv::tan,     tv::atan,
      tv::exp2, tv::expm1, tv::log2, tv::log10, tv::log1p, tv::rsqrt, tv::sigmoid, tv::erfinv};
  for (std::size_t i = 0; i < calls.size(); ++i) {
    std::vector<float> x{0.3F};
    calls[i](context(), x, x);
    EXPECT_EQ(x[0], correctly_rounded(functions[i], 0.3F)) << name(functions[i]);
  }
}

TEST_P(Functions, TakeAnyStrideInPlace) {
  const std::vector<float> x = sample_floats();
  for (const std::int64_t stride : {1, 3, -2}) {
    constexpr std::int64_t size = 5003;
    const std::int64_t first = stride > 0 ? 1 : 20'001;
    tv::Buffer<float> there = tv::upload(context(), x);
    const tv::View<float> view(there.data() + first, size, stride, there.memory());
    tv::sin(context(), view, view);
    std::vector<float> found(x.size());
    tv::copy(context(), there, found);
    std::vector<float> right = x;
    for (std::int64_t i = 0; i < size; ++i)
      right[first + i * stride] = correctly_rounded(Op::sin, x[first + i * stride]);
    EXPECT_EQ(hash_of(found), hash_of(right)) << stride;
  }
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
