// The caller's compiler flags and floating-point mode change no result.

#include <bit>
#include <cfenv>

#ifdef __SSE__
#include <pmmintrin.h>
#endif

#include "tests/operations/fast_math_consumer.hpp"
#include "tests/operations/own_loops.hpp"
#include "tests/support/fixture.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

struct Mode {
  int rounding = FE_TONEAREST;
  bool flush_to_zero = false;

  static Mode current() {
    // Volatile, so that the processor does this arithmetic and not the compiler.
    const volatile float subnormal = 0x1p-149F;
    const volatile float doubled = subnormal * 2;
    return {std::fegetround(), doubled == 0};
  }
  bool operator==(const Mode&) const = default;
};

constexpr std::array modes{
#ifdef __SSE__
    Mode{.flush_to_zero = true},
#endif
    Mode{FE_UPWARD}, Mode{FE_DOWNWARD}, Mode{FE_TOWARDZERO}};

/// On this thread and on OpenMP's, which a program started in that mode would have too.
void set_mode(Mode mode) {
#pragma omp parallel
  {
    std::fesetround(mode.rounding);
#ifdef __SSE__
    _MM_SET_FLUSH_ZERO_MODE(mode.flush_to_zero ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
    _MM_SET_DENORMALS_ZERO_MODE(mode.flush_to_zero ? _MM_DENORMALS_ZERO_ON
                                                   : _MM_DENORMALS_ZERO_OFF);
#endif
  }
}

/// Calls `body` in that mode, which it must leave as it was. The oracle must stay outside.
auto in_mode(Mode mode, auto body) {
  struct Reset {
    ~Reset() { set_mode({}); }
  } const reset;
  set_mode(mode);
  auto result = body();
  EXPECT_TRUE(Mode::current() == mode);
  return result;
}

using FloatModes = BackendTest;

template <class T>
void check_own_loops(tv::Context& context) {
  for (const Kind kind : telling_kinds) {
    const Data data = make_data(kind, tv::detail::type_of<T>, 5001);
    const Truth truth(data);
    const auto x = elements<T>(data.x);
    const auto y = elements<T>(data.y);
    for (const auto loops : {own_sums<T, false>, own_sums<T, true>}) {
      const auto check = [&](Mode mode) {
        const OwnSums<T> sums =
            in_mode(mode, [&] { return loops(context, x.data(), y.data(), x.size()); });
        EXPECT_TRUE(has_bits(sums.added, truth[Op::sum].bits)) << data.name;
        EXPECT_TRUE(has_bits(sums.products, truth[Op::dot].bits)) << data.name;
        EXPECT_TRUE(has_bits(sums.by_threads, truth[Op::sum].bits)) << data.name;
        EXPECT_TRUE(has_bits(sums.transformed, truth[Op::sum].bits)) << data.name;
      };
      check({});
      std::ranges::for_each(modes, check);
    }
  }
}

TEST_P(FloatModes, SumsInTheUsersOwnLoopsAreExact) {
  check_own_loops<float>(context());
  check_own_loops<double>(context());
}

TEST_P(FloatModes, NoTermIsFusedIntoItsSum) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "this processor has no FMA";
#endif
  // The second product rounds to 1, and would leave 2^-60 if it were fused.
  const double x[] = {-1, 1 + 0x1p-30};
  const double y[] = {1, 1 - 0x1p-30};
  EXPECT_EQ(fast_math::rounded_products(context(), x, y, 2), (std::array{0.0, 0.0}));
}

TEST_P(FloatModes, EveryThreadComputesTermsInTheCallersMode) {
  const ThreadCount threads(3);
  const auto term = [](std::size_t) { return std::fegetround() == FE_UPWARD; };
  std::fesetround(FE_UPWARD);
  const std::int64_t upward = tv::transform_sum(context(), 100'000, term);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(upward, 100'000);
  EXPECT_EQ(tv::transform_sum(context(), 100'000, term), 0);
}

/// Enough for several CPU threads.
constexpr std::size_t sample_size = 140'001;

TEST_P(FloatModes, Maps) {
  for (const Type type : real_types) {
    Data data = make_data(Kind::uniform, type, sample_size);
    const Data small = make_data(Kind::subnormals, type, sample_size / 64);
    for (std::size_t i = 0; i < small.size(); ++i) {
      data.x[64 * i] = small.x[i];
      data.y[64 * i] = small.y[i];
    }
    const Guarded x(context(), type, data.x);
    const Guarded y(context(), type, data.y);
    const Scalars scalars = awkward_scalars(type);
    for (const Op op : {Op::add, Op::axpby}) {
      const std::vector<Bits> expected = true_map(op, data, scalars);
      for (const Mode mode : modes) {
        const Guarded out = Guarded::blank(context(), type, sample_size);
        const std::vector<Bits> got = in_mode(mode, [&] {
          map(context(), op, x, y, out, scalars);
          return out.read();
        });
        ASSERT_TRUE(same_elements(op, type, got, expected)) << name(type);
      }
    }
  }
}

TEST_P(FloatModes, Reductions) {
  for (const Type type : real_types) {
    for (const Data& data :
         {make_data(Kind::uniform, type, sample_size), make_data(Kind::subnormals, type, 7),
          make_data(Kind::subnormals, type, sample_size, 2),
          make_data(Kind::sum_ties, type, 1001, far_above)}) {
      const Problem problem(context(), data, Truth(data));
      for (const Mode mode : modes) {
        for (const Op op : reductions_of(type)) {
          const Bits got =
              in_mode(mode, [&] { return reduce(context(), op, problem.x, problem.y); });
          ASSERT_TRUE(same_result(context(), got, problem.truth[op]))
              << name(op) << " of " << name(type) << ", " << data.name;
        }
        const Bits accumulated = in_mode(mode, [&] {
          AnyAccumulator total(type, Op::norm);
          total.add(context(), problem.x, {});
          return total.result();
        });
        ASSERT_TRUE(same_result(context(), accumulated, problem.truth[Op::norm]));
      }
    }
  }
}

TEST_P(FloatModes, AConsumerBuiltWithFastMath) {
  constexpr std::array in_order{Op::sum, Op::dot, Op::squared_distance, Op::norm, Op::distance};
  for (const Kind kind : {Kind::uniform, Kind::subnormals, Kind::cancelling, Kind::root_ties}) {
    const Data data = make_data(kind, Type::f32, 5001);
    const Problem problem(context(), data, Truth(data));
    const auto floats = [](const AnyView& view) {
      return tv::View<const float>(static_cast<float*>(view.data), view.size, 1, view.memory);
    };
    const std::array<float, 6> got = in_mode(
        modes[0], [&] { return fast_math::sums(context(), floats(problem.x), floats(problem.y)); });
    for (std::size_t i = 0; i < got.size(); ++i) {
      const Op op = in_order[i % in_order.size()];
      EXPECT_TRUE(same_result(context(), std::bit_cast<std::uint32_t>(got[i]), problem.truth[op]))
          << name(op) << ", " << data.name;
    }
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(FloatModes);

TEST(ShortFloat, ConvertsAlikeUnderFastMathInAnyMode) {
  std::vector<Bits> expected;
  for (Bits bits = 0; bits <= format(Type::f16).infinity(); ++bits) {
    expected.insert(expected.end(), {encode(Type::f32, decode(Type::f16, bits)), bits});
  }
  for (const Mode mode : modes) {
    const std::vector<Bits> got = in_mode(mode, [&] {
      std::vector<Bits> results;
      for (std::uint16_t bits = 0; results.size() < expected.size(); ++bits) {
        const float wide = fast_math::widen(tv::float16::from_bits(bits));
        results.insert(results.end(),
                       {std::bit_cast<std::uint32_t>(wide), fast_math::narrow(wide).bits()});
      }
      return results;
    });
    EXPECT_TRUE(same_elements(Op::copy, Type::i64, got, expected));
  }
}

}  // namespace
}  // namespace test
