// The bounds and the room that means and variances rest on, against big integers. Each test goes
// where one of them is tight.

#include <gtest/gtest.h>

#include <bit>

#include "core/exact/running_sum.hpp"
#include "core/ops/exact_group.hpp"
#include "tests/groups/support/choices.hpp"
#include "tests/support/big_numbers.hpp"

namespace test {
namespace {

using tv::detail::Divisor;
using tv::detail::Epilogue;
using tv::detail::Estimate;
using tv::detail::Form;

/// In units of 2^-1074.
Integer exactly(double value) {
  const Parts parts(format(Type::f64), std::bit_cast<Bits>(value));
  const Integer magnitude = Integer(parts.significand) << parts.shift;
  return parts.negative ? -magnitude : magnitude;
}

Integer lowest(const Estimate& e) { return exactly(e.head) + exactly(e.tail.lower); }
Integer highest(const Estimate& e) { return exactly(e.head) + exactly(e.tail.upper); }

double any_double(Random& random, int low, int high) {
  return std::bit_cast<double>(random.real(format(Type::f64), low, high));
}

/// About 2^`exponent`, and from a point to wider than its head.
Estimate any_estimate(Random& random, int exponent) {
  const auto below = [&] {
    const int top = std::max(exponent - random.pick(std::array{0, 26, 53, 54, 106}), -1070);
    return random.one_in(3) ? 0 : any_double(random, top - 3, top);
  };
  const double one = below();
  const double other = random.one_in(4) ? one : below();
  return {random.one_in(8) ? 0 : any_double(random, exponent, exponent),
          {std::min(one, other), std::max(one, other)}};
}

double any_count(Random& random) {
  return static_cast<double>(1 + random.below(Bits{1} << random.between(1, 53)));
}

Epilogue ending_of(const Formula& f) {
  return {f.op, f.out_type, {f.correction, f.skip_nan}, false, Form::rounded};
}

TEST(GroupBounds, EncloseQuotients) {
  const Integer one = exactly(1);
  for (Bits seed = 0; seed < 20'000; ++seed) {
    Random random(seed);
    const Estimate a = any_estimate(
        random, random.coin() ? random.between(-1074, -900) : random.between(-900, 900));
    const double d = random.coin() ? any_count(random) : std::fabs(any_double(random, -64, 100));
    const Estimate quotient = Divisor(d).divide(a, random.coin());
    ASSERT_TRUE(lowest(quotient) * exactly(d) <= lowest(a) * one) << "seed " << seed;
    ASSERT_TRUE(highest(quotient) * exactly(d) >= highest(a) * one) << "seed " << seed;
  }
}

TEST(GroupBounds, KeepAnExactQuotientExact) {
  for (Bits seed = 0; seed < 5000; ++seed) {
    Random random(seed);
    const double d = random.between(1, 1 << 26);
    const double wanted = std::ldexp(random.between(-(1 << 26), 1 << 26), random.between(-99, 99));
    const Estimate quotient = Divisor(d).divide({wanted * d, {}}, random.coin());
    ASSERT_TRUE(lowest(quotient) == exactly(wanted) && quotient.is_exact()) << "seed " << seed;
  }
}

TEST(GroupBounds, EncloseScaledDeviations) {
  const Integer one = exactly(1);
  for (Bits seed = 0; seed < 20'000; ++seed) {
    Random random(seed);
    const double n = any_count(random);
    const Estimate sum = any_estimate(random, random.between(-560, 400));
    // As with a mean far from zero, the two parts often cancel.
    const double square = sum.head * sum.head / n;
    const Estimate squares =
        random.coin() ? Estimate{square, {}} : any_estimate(random, random.between(-1074, 800));
    const Estimate bounds = scaled_deviations(sum, squares, n);

    const Integer low = lowest(sum);
    const Integer high = highest(sum);
    const Integer most = std::max(low * low, high * high);
    const Integer least = low < 0 && high > 0 ? 0 : std::min(low * low, high * high);
    ASSERT_TRUE(lowest(bounds) * one <= exactly(n) * lowest(squares) - most) << "seed " << seed;
    ASSERT_TRUE(highest(bounds) * one >= exactly(n) * highest(squares) - least) << "seed " << seed;
  }
}

using tv::detail::TwoWords;

/// Exact, or with a slack from far below its low word to near its high one.
TwoWords any_words(Random& random, int exponent) {
  const Estimate near = any_estimate(random, exponent);
  const int blur = std::max(exponent - random.pick(std::array{8, 13, 60, 100, 110}), -1070);
  return {near.head, near.tail.lower,
          random.coin() ? 0 : std::fabs(any_double(random, blur, blur))};
}

/// One end of what a number may be. The second half of the slack is for rounding the first.
Integer end_of(const TwoWords& number, int side, int slacks = 1) {
  return exactly(number.high) + exactly(number.low) + side * slacks * exactly(number.slack);
}

bool claims(const TwoWords& number) {
  return std::isfinite(number.high + number.low + number.slack);
}

TEST(GroupBounds, EncloseRatios) {
  const Integer one = exactly(1);
  int claimed = 0;
  for (Bits seed = 0; seed < 20'000; ++seed) {
    Random random(seed);
    const int exponent = random.coin() ? random.between(-1074, 1000) : 0;
    const TwoWords a = any_words(
        random,
        std::clamp(exponent + random.between(-1100, 300) * random.between(0, 1), -1074, 1000));
    const TwoWords b = any_words(random, exponent);
    const TwoWords ratio = ratio_of(a, b);
    if (!claims(ratio)) continue;
    ++claimed;
    const Integer above = end_of(a, random.coin() ? 1 : -1) * one;
    const Integer below = end_of(b, random.coin() ? 1 : -1);
    ASSERT_TRUE(below != 0 && (end_of(ratio, -1, 2) * below - above).sign() *
                                      (end_of(ratio, 1, 2) * below - above).sign() <=
                                  0)
        << "seed " << seed;
  }
  EXPECT_GT(claimed, 10'000);
}

TEST(GroupBounds, EncloseScaledCovariances) {
  const Integer one = exactly(1);
  for (Bits seed = 0; seed < 20'000; ++seed) {
    Random random(seed);
    const double n = any_count(random);
    const TwoWords x = any_words(random, random.between(-560, 400));
    const TwoWords y = any_words(random, random.between(-560, 400));
    const TwoWords products = random.coin() ? TwoWords{x.high * y.high / n, 0, 0}
                                            : any_words(random, random.between(-1074, 800));
    const TwoWords bounds = scaled_deviations(x, y, products, n);
    const auto side = [&] { return random.coin() ? 1 : -1; };
    const Integer truth =
        exactly(n) * end_of(products, side()) - end_of(x, side()) * end_of(y, side());
    ASSERT_TRUE(end_of(bounds, -1, 2) * one <= truth && truth <= end_of(bounds, 1, 2) * one)
        << "seed " << seed;
  }
}

TEST(GroupBounds, RoundingToOddSettlesASumBesideATie) {
  for (Bits seed = 0; seed < 5000; ++seed) {
    Random random(seed);
    const int exponent = random.between(-100, 100);
    const double tie = std::ldexp(random.between(1 << 24, (1 << 25) - 1) | 1, exponent - 24);
    const double head = random.coin() ? tie : -tie;
    const double tail = any_double(random, exponent - 200, exponent - 55);
    const Integer sum = exactly(head) + exactly(tail);
    float result = 0;
    ASSERT_TRUE((Estimate{head, {tail, tail}}.to_odd().round(false, result))) << "seed " << seed;
    ASSERT_EQ(std::bit_cast<std::uint32_t>(std::fabs(result)),
              round_to(format(Type::f32), abs(sum), -1074))
        << "seed " << seed;
    ASSERT_EQ(result < 0, sum < 0) << "seed " << seed;
    const Estimate astride{head, {-std::fabs(tail), std::fabs(tail)}};
    ASSERT_FALSE(astride.to_odd().round(false, result)) << "seed " << seed;
  }
}

TEST(GroupBounds, ADividendKeepsEnoughDigitsForTheLargestDivisors) {
  for (Bits seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    const Wide first = random.bits() >> 2 | Bits{1} << 62;
    const Wide second = (Wide{random.bits()} << 62 ^ random.bits()) | Wide{1} << 126;
    // A whole quotient with a short significand, or a step away from one.
    Integer number = Integer(first) * second * (random.bits() | 1) << random.between(200, 300);
    number += random.between(-1, 1);
    if (random.coin()) number += Integer(random.bits()) << (msb(number) - random.between(64, 200));

    std::vector<std::int64_t> digits;
    for (Integer rest = number; rest != 0; rest >>= 32) {
      digits.push_back(static_cast<std::int64_t>(rest & 0xffffffff));
    }
    tv::detail::Dividend dividend(digits.data(), static_cast<int>(digits.size()) - 1, 0);
    dividend.divide(first);
    dividend.divide(second);
    const tv::detail::Leading got = dividend.leading();
    const Integer unit = Integer(first) * second << got.exponent;
    ASSERT_TRUE(got.bits >> 127 == 1 && number / unit == got.bits) << "seed " << seed;
    ASSERT_EQ(got.inexact, number % unit != 0) << "seed " << seed;
  }
}

/// Terms that cancel earlier ones, or lie at the edges of digits and of roundings.
template <class Range>
void check_running_sums() {
  const Format& range = format(tv::detail::type_of<Range>);
  using Sum = tv::detail::RunningSum<Range>;
  for (Bits seed = 0; seed < 1500; ++seed) {
    Random random(seed);
    std::array<std::int32_t, Sum::digits> room{};
    Sum sum(room.data(), 1, [](int) { return 0; });
    Integer total = 0;
    std::vector<double> terms{0};
    const int top = random.one_in(4) ? range.highest : random.between(range.lowest, range.highest);
    const auto draw = [&] {
      const int exponent =
          std::max(top - random.pick(std::array{0, 1, 24, 32, 53, 64, 96, 200}), range.lowest);
      if (random.coin()) return std::ldexp(random.coin() ? 1.0 : -1.0, exponent);
      return decode(tv::detail::type_of<Range>, random.real(range, exponent - 40, exponent));
    };
    for (int i = 0; i < 24; ++i) {
      terms.push_back(random.one_in(3) ? -random.pick(terms) : draw());
      add_value(sum, terms.back());
      total += exactly(terms.back());
      if (i == 20) {
        const Sum before = sum;
        sum = Sum(room.data(), 1, [&](int at) { return std::int64_t{before.digit(at)} << 30; });
        total <<= 30;
      }
      ASSERT_EQ(sum.is_zero(), total == 0) << "seed " << seed;
      if (total == 0) continue;
      for (const Type type : {Type::f16, Type::f32, Type::f64}) {
        ASSERT_EQ(nearest_bits(type, sum.leading(), sum.is_negative()),
                  round_to(format(type), abs(total), -1074) | (total < 0 ? format(type).sign() : 0))
            << "seed " << seed;
      }
    }
  }
}

TEST(GroupBounds, ARunningSumRoundsAfterEveryTerm) {
  check_running_sums<float>();
  check_running_sums<double>();
}

/// Stands for a sum of integers that does not fit.
constexpr Bits too_large = 0x0123456789abcdef;

/// The first pass as a GPU makes it: three threads take batches of four in turn, and merge.
std::optional<Bits> first_pass(const Formula& formula, const Data& terms) {
  int overflow = 0;
  Epilogue epilogue = ending_of(formula);
  epilogue.overflow = &overflow;
  std::optional<Bits> result;
  visit_reducer(formula.op, formula.type, [&]<class Reducer>(Reducer) {
    using T = typename Reducer::Element;
    std::array<Reducer, 3> threads{};
    for (std::size_t first = 0; first < terms.size(); first += 4) {
      const std::size_t count = std::min<std::size_t>(terms.size() - first, 4);
      std::array<T, 4> x{};
      std::array<T, 4> y{};
      for (std::size_t i = 0; i < count; ++i) {
        x[i] = std::bit_cast<T>(static_cast<tv::detail::Bits<T>>(terms.x[first + i]));
        y[i] = std::bit_cast<T>(static_cast<tv::detail::Bits<T>>(terms.y[first + i]));
      }
      threads[first % 3].template add<4>(x.data(), y.data(), (1U << count) - 1,
                                         {static_cast<std::int64_t>(first), 1}, epilogue);
    }
    threads[0].merge(threads[2]);
    threads[0].merge(threads[1]);
    Bits out = 0;
    if (threads[0].finish(epilogue, std::ssize(terms.x), &out, 0))
      result = overflow != 0 ? too_large : out;
  });
  return result;
}

/// The second pass, which may `stretch` the sums before it finishes.
Bits second_pass(const Formula& formula, const Data& terms, const auto& stretch) {
  const Epilogue epilogue = ending_of(formula);
  const auto with = [&](auto exact) {
    const bool two = facts(formula.op).inputs > 1;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const auto load = [&](Bits bits) {
        return formula.type == Type::i64 ? tv::detail::as_doubles(static_cast<std::int64_t>(bits))
                                         : tv::detail::Split{decode(formula.type, bits), 0};
      };
      exact.add(epilogue, load(terms.x[i]), two ? load(terms.y[i]).rounded : 0);
    }
    stretch(exact, epilogue.fold);
    Bits out = 0;
    exact.finish(epilogue, &out, 0);
    return out;
  };
  return visit_range(formula.type, epilogue,
                     [&]<class Range>(Range) { return with(tv::detail::AnyExactGroup<Range>{}); });
}

Bits truth(const Formula& formula, const Data& terms) {
  GroupTruth oracle(formula);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    oracle.add(terms.x[i], terms.y[i], static_cast<std::int64_t>(i));
  }
  return oracle.overflows() ? too_large : oracle.result();
}

/// Checks whatever the first pass claims, and the second pass. Returns the share left in doubt.
double check_both_passes(Mix mix, Bits trials, const auto& choose_formula) {
  double doubts = 0;
  for (Bits seed = 0; seed < trials && !testing::Test::HasFailure(); ++seed) {
    Random random(seed);
    const Formula formula = choose_formula(random);
    const Data terms = make_terms(mix, formula, random.between(1, random.coin() ? 4 : 70), random);
    const Bits right = truth(formula, terms);
    const std::optional<Bits> settled = first_pass(formula, terms);
    EXPECT_EQ(settled.value_or(right), right) << "from the bounds; seed " << seed;
    doubts += settled ? 0 : 1;
    if (facts(formula.op).is_extreme() ||
        (facts(formula.op).is_sum() && !format(formula.type).is_real()))
      continue;
    EXPECT_EQ(second_pass(formula, terms, [](auto&, auto) {}), right) << "seed " << seed;
  }
  return doubts / static_cast<double>(trials);
}

TEST(GroupBounds, SettleOrdinaryData) {
  const auto usual = [](Random& random) { return random.pick(all_formulas()); };
  EXPECT_LT(check_both_passes(Mix::plain, 5000, usual), 0.01);
}

// The shares also show that the hard data of the other tests reaches the second pass.
TEST(GroupBounds, ClaimNothingFalseOnHardData) {
  EXPECT_GT(check_both_passes(Mix::all_hard, 30'000, any_formula), 0.05);
  EXPECT_GT(check_both_passes(Mix::varied, 30'000, any_formula), 0.05);
}

// With two terms, n - correction lies just above 1 and halfway between two doubles, where rounding
// errs most.
TEST(GroupBounds, AllowForRoundedDegreesOfFreedom) {
  check_both_passes(Mix::plain, 20'000, [](Random& random) {
    return Formula{random.coin() ? Op::var : Op::stddev, Type::f64, Type::f64, false,
                   1 - random.pick(std::array{1, 3}) * 0x1p-53};
  });
}

TEST(GroupBounds, LeaveACountThatIsNoDoubleToTheSecondPass) {
  constexpr std::int64_t count = (std::int64_t{1} << 53) + 1;
  const Epilogue mean = ending_of({Op::mean, Type::f64, Type::f64});
  double out = 0;
  const tv::detail::GroupSum<tv::detail::Values, double> reals{{{1, {}}}, count};
  EXPECT_FALSE(reals.finish(mean, count, &out, 0));
  const tv::detail::GroupMoments<std::int64_t> integers{{1, {}}, {1, {}}, count, 1, 1};
  EXPECT_FALSE(integers.finish(mean, count, &out, 0));
}

// Repeating the terms changes no statistic.
TEST(GroupBounds, WideSumsHaveRoomForTheMostAndLargestTerms) {
  const auto to_2_62_terms = [](auto& exact, tv::detail::Fold fold) {
    // As if 2^28 terms had been added without a carry.
    for (int i = 0; i < exact.words(fold); ++i) exact.data()[i] *= 1 << 26;
    while (exact.count < std::int64_t{1} << 62)
      exact.merge(std::decay_t<decltype(exact)>(exact), fold);
  };
  for (const Type type : all_types) {
    const Format& f = format(type);
    const Bits most = f.is_real() ? f.infinity() - 1 : f.sign() - 1;
    const Bits least = f.is_real() ? most | f.sign() : f.sign();
    for (const std::vector<Bits>& x : {std::vector{most, least, most, least},
                                       {least, least, least, least + (f.is_real() ? -1 : 1)},
                                       {most, most, most, 1}}) {
      for (const auto& statistic : tv::detail::statistics) {
        if (!statistic.takes(type)) continue;
        const Op op = statistic.op;
        const Formula formula{op, type, Type::f64};
        const Data terms{"", type, x, {x[0], x[3], x[2], x[1] ^ 2}};
        EXPECT_EQ(second_pass(formula, terms, to_2_62_terms), truth(formula, terms))
            << name(op) << " of " << name(type) << ", the last " << describe(type, x.back());
      }
    }
  }
}

}  // namespace
}  // namespace test
