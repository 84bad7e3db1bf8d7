// Windows, prefixes by groups and the statistics of pairs: the inputs that other libraries got
// wrong, and the sizes at which the kernels change their ways.

#include <cfloat>
#include <cmath>
#include <numeric>

#include "tests/groups/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Series = GroupsTest;
using Column = std::vector<double>;

std::vector<Bits> as_bits(const Column& values) {
  std::vector<Bits> bits;
  for (const double value : values) bits.push_back(encode(Type::f64, value));
  return bits;
}

TEST_P(Series, ASmallSpreadAfterLargeValues) {
  const Column x{1e8,  1e7,  1e6,  1e5,  1e4,  1e3,  1e2,  10,   1,
                 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-7, 3e-7};
  Column out(x.size() - 2);
  tv::stddev(context(), x, tv::Windows{3}, out, {.correction = 1});
  EXPECT_EQ(out.back(), 1.1547005383792515e-7);
}

TEST_P(Series, WhatHasLeftAWindowLeavesNoTrace) {
  // Beside the edges of masks, tiles, runs and blocks.
  constexpr std::int64_t rows = 4200;
  Random random(1);
  for (const std::int64_t at : {0, 15, 16, 32, 255, 1023, 1024, 1919, 1920, 2048}) {
    Column x(rows);
    std::iota(x.begin(), x.end(), 0.1);
    x[at] = random.pick(std::array<double, 4>{NAN, INFINITY, -INFINITY, -DBL_MAX});
    const std::int64_t length = random.pick(std::array{2, 17, 70, 2100});
    for (const Op op : {Op::sum, Op::var}) {
      const auto from = [&](std::int64_t first) {
        Column out(rows - first - length + 1);
        const auto rest = std::span<const double>(x).subspan(first);
        tv::detail::reduce(context(), op, rest, rest, raw_grouping(tv::Windows{length}), out, {});
        return out;
      };
      const Column whole = from(0);
      EXPECT_EQ(Column(whole.begin() + at + 1, whole.end()), from(at + 1))
          << name(op) << " of " << length << " after " << x[at] << " at " << at;
      EXPECT_FALSE(std::fabs(whole[at]) < DBL_MAX / 2);
    }
  }
}

TEST_P(Series, WindowsOfEveryLength) {
  Random random(2);
  Bits seed = 0;
  for (const std::int64_t length : {1, 16, 30, 31, 65, 300, 1024, 1920, 2049, 3850, 9000, 20'000}) {
    // The oracle adds up each window afresh.
    const std::int64_t count = std::min<std::int64_t>((has_time() ? 8'000'000 : 200'000) / length,
                                                      has_time() ? 6000 : 2100);
    const std::int64_t rows = length + count;
    for (const Formula& formula : {Formula{Op::sum, Type::f64, Type::f64},
                                   {Op::mean, Type::f32, Type::f32, true},
                                   {Op::var, Type::f64, Type::f64, true, 1},
                                   {Op::stddev, Type::f32, Type::f32},
                                   any_formula(random)}) {
      check(reduction(formula, {rows}, by_window(length, rows), {random.pick(all_mixes), ++seed}));
    }
  }
}

// The exact sums of tiles are made only round a window in doubt, wherever that lies.
TEST_P(Series, OneLongWindowInDoubt) {
  constexpr std::int64_t rows = 20'000;
  Column x(rows, 1);
  for (const std::int64_t begin : {0, 1, 1024, 3072, 4096, 8191, 8192}) {
    for (const std::int64_t length : {1024, 2048, 2049, 8192, 11'000}) {
      std::ranges::copy(std::array{0x1p400, 0x1p200, -0x1p400, -0x1p200}, x.begin() + begin);
      std::array<double, 1> out{};
      tv::sum(context(), x, tv::Windows{std::array{begin}, std::array{begin + length}}, out);
      EXPECT_EQ(out[0], length - 4) << "from " << begin;
      std::fill_n(x.begin() + begin, 4, 1);
    }
  }
}

TEST_P(Series, LongWindowsThatJump) {
  Random random(3);
  for (Bits seed = 0; seed < 12; ++seed) {
    constexpr int rows = 20'000;
    Numbers begins(9);
    Numbers ends(9);
    for (std::size_t i = 0; i < begins.size(); ++i) {
      begins[i] = random.between(0, seed % 2 == 0 ? 100 : rows);
      ends[i] = random.between(static_cast<int>(begins[i]), rows);
    }
    std::ranges::sort(begins);
    std::ranges::sort(ends);
    check(reduction(any_formula(random), {rows, 2}, by_windows(begins, ends),
                    {random.pick(all_mixes), seed}));
  }
}

TEST_P(Series, AWindowLongerThanTheArrayGivesNoRows) {
  const Column x{1, 2, 3};
  Column out;
  EXPECT_NO_THROW(tv::max(context(), x, tv::Windows{4}, out));
  EXPECT_TRUE(fails_with(
      tv::ErrorCode::invalid_argument, [&] { tv::sum(context(), x, tv::Windows{0}, out); },
      "at least one row"));
  EXPECT_TRUE(fails_with(
      tv::ErrorCode::invalid_argument, [&] { tv::sum(context(), x, tv::Windows{2}, out); },
      "give (2,)"));
  EXPECT_TRUE(fails_with(
      tv::ErrorCode::invalid_argument,
      [&] {
        tv::sum(context(), x, tv::Windows{std::array{0}, std::array{1, 2}}, out);
      },
      "1 begins but 2 ends"));
}

TEST_P(Series, WeightedMeans) {
  const auto mean = [](const Column& x, const Column& weights) {
    return tv::weighted_mean(context(), x, weights);
  };
  EXPECT_EQ(mean({4e17, 3, -4e17}, {1, 1, 1}), 1);
  EXPECT_EQ(mean({0.1, 0.1, 0.1}, {1, 1, 1}), 0.1);
  EXPECT_EQ(mean({DBL_MAX, DBL_MAX}, {DBL_MAX, DBL_MAX}), DBL_MAX);
  EXPECT_EQ(mean({3, 5}, {DBL_TRUE_MIN, DBL_TRUE_MIN}), 4);
  EXPECT_EQ(mean({INFINITY, 1}, {1, -3}), -INFINITY);
  EXPECT_FALSE(std::signbit(mean({1, -1}, {-2, -2})));
  EXPECT_TRUE(std::isnan(mean({1, 2}, {1, -1})));
  EXPECT_TRUE(std::isnan(mean({1, 2}, {1, INFINITY})));
  EXPECT_TRUE(std::isnan(mean({}, {})));
}

TEST_P(Series, CorrelationsAndCovariances) {
  Column squares(300);
  for (std::size_t i = 0; i < squares.size(); ++i) squares[i] = static_cast<double>(i * i);
  EXPECT_TRUE(std::isnan(tv::corr(context(), Column(300, 0.7), squares)));
  EXPECT_EQ(tv::cov(context(), Column(300, 0.7), squares), 0);
  Random random(4);
  for (const double scale : {1e-300, 1e-100, 0.1, 1e100}) {
    Column x(1000);
    for (double& value : x) value = scale * (1e6 + random.between(0, 99));
    EXPECT_EQ(tv::corr(context(), x, x), 1);
    EXPECT_EQ(tv::cov(context(), x, x, {.correction = 1}),
              tv::var(context(), x, {.correction = 1}));
  }
}

TEST_P(Series, RunningBalances) {
  Column x{0x1p53, 5, 1, 1, NAN, 1, 7, -0x1p53};
  const std::array keys{1, 0, 1, 1, 1, 1, -1, 1};
  tv::cumsum(context(), x, tv::Keys{keys}, x, {.skip_nan = true});
  EXPECT_EQ(as_bits(x), as_bits({0x1p53, 5, 0x1p53, 0x1p53 + 2, 0x1p53 + 2, 0x1p53 + 4, NAN, 3}));
}

TEST_P(Series, KeysOfAnySizeNeedNoMemoryOfTheirOwn) {
  const Column x{1, 2, 4, 8, 16};
  const std::array<std::int64_t, 5> keys{INT64_MAX - 1, 1, INT64_MAX - 1,
                                         (std::int64_t{1} << 32) + 1, 1};
  Column out(x.size());
  tv::cumsum(context(), x, tv::Keys{keys}, out);
  EXPECT_EQ(out, (Column{1, 2, 5, 8, 18}));
}

TEST_P(Series, PrefixesOfLongAndManyGroups) {
  Random random(5);
  const std::int64_t rows = has_time() ? 300'000 : 12'000;
  const Layout layout = c_order({rows});
  for (const By by : {By::keys, By::segments}) {
    for (const std::int64_t groups : {std::int64_t{2}, rows / 2}) {
      const Type type = groups > 2 ? Type::f32 : Type::f64;
      check(Scan{type,
                 type,
                 layout,
                 layout,
                 0,
                 {Mix::all_hard},
                 make_groups(random, by, Skew::zipf, rows, groups, true)});
    }
  }
}

TEST_P(Series, PrefixesStartFromAPartial) {
  const std::array before_keys{0, 2, 0, 2, 2};
  const Column before{0x1p200, 1e-200, 1, 1e200, 1};
  const std::array keys{2, 0, 1, 0, 2};
  const Column x{-1e200, -0x1p200, 3, 0.5, -1};
  tv::Partial start(context(), before, tv::Keys{before_keys}, 3);
  Column out(x.size());
  const auto scan = [&](const auto& groups) {
    using namespace tv::detail;
    run(context(),
        ScanCall{Type::f64, Type::f64, raw_array(as_nd_view(x)), raw_array(as_nd_view(out)), 0,
                 &Inside::of(start), raw_grouping(groups)});
    return out;
  };
  EXPECT_EQ(scan(tv::Keys{keys}), (Column{1, 1, 3, 1.5, 1e-200}));
  EXPECT_EQ(as_bits(scan(tv::Segments{std::array{1, 2, 4, 4}})), as_bits({NAN, 1, 3, 3.5, NAN}));
  EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_range, [&] {
    scan(tv::Keys{std::array{0, 0, 3, 0, 0}});
  }));
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Series);

}  // namespace
}  // namespace test
