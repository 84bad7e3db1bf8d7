// pow against MPFR. The hashes hold a machine that lacks MPFR to the same results.

#include "core/ops/functions/pow.hpp"

#if TRUEVEC_HAS_MPFR
#include <mpfr.h>
#endif

#include "tests/functions/hash.hpp"
#include "tests/support/fixture.hpp"
#include "tests/support/random.hpp"

namespace test {
namespace {

/// From a search of 2^30 pairs: the nearest to a tie, and those that a double rounds wrongly from
/// furthest away. They need a `pow_slack` of 64.
constexpr std::pair<float, float> hard_powers[]{
    {0x1.cea3a6p-1F, -0x1.50bc5cp+8F}, {0x1.05ba56p+0F, -0x1.5d00aep+10F},
    {0x1.fceaf2p-1F, 0x1.30ed8ap+13F}, {0x1.fc23bep-1F, -0x1.73dc46p+12F},
    {0x1.98e596p+2F, -0x1.aed31p+1F},  {0x1.3331f2p+5F, 0x1.473d46p+4F},
    {0x1.0386b6p+0F, -0x1.d4d44p+11F}, {0x1.a210f2p-1F, -0x1.a0bb72p+7F},
    {0x1.63884cp-81F, 0x1.649914p+0F}, {0x1.fcf3a8p-1F, -0x1.7c6c84p+13F},
    {0x1.72d332p+11F, 0x1.49accp+3F}};

template <class T>
struct Powers {
  std::vector<T> x;
  std::vector<T> y;

  void add(double base, double exponent) {
    x.push_back(static_cast<T>(base));
    y.push_back(static_cast<T>(exponent));
  }
};

/// (b^d 2^(e d))^(n / d) is a whole number times a power of two, and often a tie.
template <class T>
void add_exact_powers(Powers<T>& cases, Random& random) {
  using Limits = std::numeric_limits<T>;
  constexpr std::int64_t most = 2 << Limits::digits;
  for (std::int64_t b = 3; b * b < 2 * most; b += 2) {
    for (std::int64_t base = b, d = 1; base < most; base *= base, d *= 2) {
      for (std::int64_t power = b, n = 1; power < 2 * most; power *= b, ++n) {
        const int lowest = Limits::min_exponent - Limits::digits - 1;
        // The last of these puts the result's last bit halfway between two subnormals.
        for (const int e : {0, random.between(-8, 4), static_cast<int>(lowest / n)}) {
          const double sign = d == 1 && random.coin() ? -1 : 1;
          cases.add(sign * std::ldexp(base, e * static_cast<int>(d)),
                    static_cast<double>(n) / static_cast<double>(d));
        }
      }
    }
  }
  for (int e = Limits::min_exponent - Limits::digits; e < Limits::max_exponent; ++e) {
    for (const int end : {Limits::min_exponent - Limits::digits - 1, Limits::max_exponent})
      cases.add(std::ldexp(1, e), e == 0 ? 0 : 1.0 * end / e);
  }
}

/// No function of the C library makes them, so they are the same everywhere.
template <class T>
Powers<T> power_cases() {
  using Limits = std::numeric_limits<T>;
  Powers<T> cases;
  const std::vector<double> special{
      0, Limits::denorm_min(), 0.5, 1, 1.5, 2, 3, 0x1p23 + 1, 0x1p24, Limits::max(), INFINITY, NAN};
  for (const double x : special) {
    for (const double y : special) {
      for (const int signs : {0, 1, 2, 3}) cases.add(signs % 2 == 0 ? x : -x, signs < 2 ? y : -y);
    }
  }
  Random random(7);
  add_exact_powers(cases, random);
  const Format& f = format(tv::detail::type_of<T>);
  const auto real = [&](int low, int high) {
    return static_cast<double>(elements<T>({random.real(f, low, high)})[0]);
  };
  for (int i = 0; i < 10'000; ++i) {
    const double any = real(-150, 128);
    cases.add(std::fabs(any), real(-6, 1));
    const double moderate = real(-4, 4);
    cases.add(moderate, random.between(-40, 40));
    const int nearness = random.between(1, Limits::digits);
    const double near_one = 1 + real(-nearness - 1, -nearness - 1);
    cases.add(near_one, real(nearness - 2, nearness + 6));
  }
  if constexpr (std::is_same_v<T, float>) {
    for (const auto& [x, y] : hard_powers) cases.add(x, y);
    for (int step = 0; step <= 100'000; ++step) cases.add(0.9, step);
    for (int step = 0; step <= 100'000; step += 7) cases.add(0.999, step);
  }
  return cases;
}

class Pow : public BackendTest {
 protected:
  template <class T>
  static std::vector<T> results(const Powers<T>& cases) {
    std::vector<T> out(cases.x.size());
    tv::pow(context(), cases.x, cases.y, out);
    return out;
  }

#if TRUEVEC_HAS_MPFR
  /// Rounded to odd, so that it rounds to any narrower type as the true value does.
  static double by_mpfr(float x, float y) {
    // NOLINTBEGIN: MPFR's macros
    MPFR_DECL_INIT(base, 24);
    MPFR_DECL_INIT(exponent, 24);
    MPFR_DECL_INIT(power, 53);
    mpfr_set_flt(base, x, MPFR_RNDN);
    mpfr_set_flt(exponent, y, MPFR_RNDN);
    const bool inexact = mpfr_pow(power, base, exponent, MPFR_RNDZ) != 0;
    return std::bit_cast<double>(bits_of(mpfr_get_d(power, MPFR_RNDZ)) | Bits{inexact});
    // NOLINTEND
  }

  template <class T>
  static void check_against_mpfr() {
    static const Powers<T> cases = power_cases<T>();
    static std::vector<double> right;
    const std::vector<T> ours = results(cases);
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const float x = cases.x[i];
      const float y = cases.y[i];
      if (right.size() == i) right.push_back(by_mpfr(x, y));
      ASSERT_TRUE(has_bits(ours[i], bits_of(static_cast<T>(right[i]))))
          << std::hexfloat << x << " to " << y;
      if (!(std::fabs(right[i]) > 0x1p-151 && std::fabs(right[i]) < 0x1p129)) continue;
      const Bits rough = bits_of(tv::detail::functions::rough_pow(x, y));
      ASSERT_LT(std::max(rough, bits_of(right[i])) - std::min(rough, bits_of(right[i])),
                tv::detail::functions::pow_slack);
    }
  }
#endif
};

TEST_P(Pow, IsMpfrs) {
#if TRUEVEC_HAS_MPFR
  check_against_mpfr<float>();
  check_against_mpfr<tv::float16>();
  check_against_mpfr<tv::bfloat16>();
#else
  GTEST_SKIP() << "MPFR was not found when this was built";
#endif
}

TEST(LongLog, ErrsByLessThanItsBound) {
#if TRUEVEC_HAS_MPFR
  Random random(3);
  for (int i = 0; i < 20'000; ++i) {
    const double x = std::fabs(elements<float>(
        {random.real(format(Type::f32), i % 2 == 0 ? -1 : -149, i % 2 == 0 ? 0 : 127)})[0]);
    const auto [high, low] = tv::detail::functions::long_log(x);
    // NOLINTBEGIN: MPFR's macros
    MPFR_DECL_INIT(error, 160);
    mpfr_set_d(error, x, MPFR_RNDN);
    mpfr_log(error, error, MPFR_RNDN);
    mpfr_sub_d(error, error, high, MPFR_RNDN);
    mpfr_sub_d(error, error, low, MPFR_RNDN);
    // NOLINTEND
    ASSERT_LE(std::fabs(mpfr_get_d(error, MPFR_RNDN)), 0x1p-102 * std::fabs(high))
        << std::hexfloat << x;
  }
#else
  GTEST_SKIP() << "MPFR was not found when this was built";
#endif
}

TEST_P(Pow, HasTheSameBitsEverywhere) {
  EXPECT_EQ(hash_of(results(power_cases<float>())), 0xee6b7450ed50b1deU);
  EXPECT_EQ(hash_of(results(power_cases<tv::float16>())), 0xbf5e2b2da3e4623fU);
  EXPECT_EQ(hash_of(results(power_cases<tv::bfloat16>())), 0xd6ba890cc3216f02U);
}

TEST_P(Pow, SmokeOfTiesThatGoToEven) {
  const Powers<float> ties{{4097, 4099, -257, 66049, 0x1p-75F, 0x3p-50F}, {2, 2, 3, 1.5, 2, 3}};
  EXPECT_EQ(results(ties),
            (std::vector<float>{16785408, 16801800, -16974592, 16974592, 0, 0x7p-148F}));
}

TEST_P(Pow, Broadcasts) {
  if (!context().is_exact()) GTEST_SKIP() << "this backend takes only vectors";
  const std::vector<float> bases{2, -3, 4097};
  const std::vector<float> exponents{0, 1, 2};
  const tv::Buffer<float> x = tv::upload(context(), bases);
  const tv::Buffer<float> y = tv::upload(context(), exponents);
  std::vector<float> out(9);
  tv::pow(context(), tv::NdView<const float>(x.view(), {3, 1}), y, tv::NdView(out.data(), {3, 3}));
  EXPECT_EQ(out, (std::vector<float>{1, 2, 4, 1, -3, 9, 1, 4097, 16785408}));
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Pow);

}  // namespace
}  // namespace test
