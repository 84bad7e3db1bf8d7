// Inputs that other libraries got wrong, and the rules for empty groups and indices. The right
// values are written out, and the calls go through the public interface.

#include <cfloat>
#include <cmath>
#include <numeric>

#include "tests/groups/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

constexpr float inf = INFINITY;
constexpr float nan = NAN;

class Cases : public GroupsTest {
 protected:
  /// A copy in the context's memory, until the test ends.
  template <class T>
  tv::View<T> there(const std::vector<T>& values) {
    const auto buffer = std::make_shared<tv::Buffer<T>>(tv::upload(ctx(), values));
    buffers_.push_back(buffer);
    return buffer->view();
  }

  template <class T>
  static std::vector<T> here(tv::View<T> array) {
    std::vector<T> values(array.size());
    tv::copy(ctx(), array, values);
    return values;
  }

  /// What `call` writes to `count` elements in the context's memory.
  template <class T = float>
  std::vector<T> written(std::size_t count, const auto& call) {
    const tv::View<T> out = there(std::vector<T>(count, 77));
    call(out);
    return here(out);
  }

  static tv::Context& ctx() { return context(); }

 private:
  std::vector<std::shared_ptr<void>> buffers_;
};

TEST_P(Cases, ColumnSumsInEitherOrder) {
  const tv::NdView c_order(there(Floats{0x1p24, 1, 1, 0x1p24, 1, 1}), {3, 2});
  const tv::View columns = there(Floats{0x1p24, 1, 1, 1, 0x1p24, 1});
  const tv::NdView fortran(columns.data(), {3, 2}, {1, 3}, columns.memory());
  for (const auto& table : {c_order, fortran}) {
    EXPECT_EQ(written(2, [&](auto out) { tv::sum(ctx(), table, tv::Axes{0}, out); }),
              Floats(2, 16777218));
  }
}

TEST_P(Cases, EqualRowsHaveNoSpread) {
  Floats rows;
  for (int i = 0; i < 7; ++i) rows.insert(rows.end(), {0.1F, 1e30F, -3.3e-30F});
  const tv::NdView table(there(rows), {7, 3});
  EXPECT_EQ(written(3, [&](auto out) { tv::stddev(ctx(), table, tv::Axes{0}, out); }), Floats(3));
}

TEST_P(Cases, Means) {
  EXPECT_EQ(tv::mean(ctx(), there(Floats{0x1p127, 0x1p127, 0x1p126})), 1.4178431616998943e38);
  EXPECT_EQ(tv::mean(ctx(), there(Numbers(3, std::int64_t{1} << 62))), 0x1p62);
  EXPECT_EQ(tv::mean(ctx(), there(Doubles(3, 0.1))), 0.1);
  EXPECT_TRUE(std::isnan(tv::mean(ctx(), Floats{})));
}

TEST_P(Cases, Spreads) {
  EXPECT_EQ(tv::var(ctx(), there(Doubles{0x1p52, 0x1p52 + 1, 0x1p52 + 3})), 1.5555555555555556);
  EXPECT_EQ(tv::stddev(ctx(), there(Floats{0x1p100, -0x1p100})), 0x1p100);
  EXPECT_EQ(tv::var(ctx(), there(std::vector{1, 2, 6}), {.correction = 1}), 7);
  EXPECT_TRUE(std::isnan(tv::var(ctx(), there(Floats{1}), {.correction = 1})));
  EXPECT_TRUE(std::isnan(tv::var(ctx(), there(Floats{1, inf}), {.skip_nan = true})));
}

TEST_P(Cases, AVarianceLosesNoTermToItsCentre) {
  // The square of `half` is a tie, which the tiny term breaks upwards.
  constexpr std::int64_t half = 94'906'267;
  EXPECT_EQ(tv::var(ctx(), there(Doubles{2.0 * half, -0x1p-120})),
            static_cast<double>(half * half + 1));
}

TEST_P(Cases, SkippedNans) {
  const tv::View x = there(Floats{0x1p24, nan, 1, 1});
  EXPECT_EQ(tv::sum(ctx(), x, {.skip_nan = true}), 16777218);
  EXPECT_EQ(tv::mean(ctx(), x, {.skip_nan = true}), 5592406);
  EXPECT_EQ(tv::argmin(ctx(), x, {.skip_nan = true}), 2);
  EXPECT_EQ(tv::dot(ctx(), x, there(Floats{nan, 2, 3, 4}), {.skip_nan = true}), 7);
  EXPECT_TRUE(std::isnan(tv::mean(ctx(), x)));
}

TEST_P(Cases, OneRoundingStraightToTheResultType) {
  // By way of a double, the sum would become a tie and go to 1.
  const tv::View x = there(Doubles{1, 0x1p-24, 0x1p-80});
  EXPECT_EQ(written(1, [&](auto out) { tv::sum(ctx(), x, out); }), Floats{1 + 0x1p-23});
  const tv::View y = there(Floats{0x1p24, 1});
  EXPECT_EQ(written<double>(1, [&](auto out) { tv::sum(ctx(), y, out); }), Doubles{16777217});
}

TEST_P(Cases, Prefixes) {
  const tv::View x = there(Floats{0x1p24, 1, 1, -0x1p24});
  EXPECT_EQ(written(4, [&](auto out) { tv::cumsum(ctx(), x, out); }),
            (Floats{0x1p24, 0x1p24, 0x1p24 + 2, 2}));
  const tv::NdView table(x, {2, 2});
  tv::cumsum(ctx(), table, tv::Axes{-2}, table);
  EXPECT_EQ(here(x), (Floats{0x1p24, 1, 0x1p24, 1 - 0x1p24}));

  const tv::View large = there(Floats{FLT_MAX, FLT_MAX, -FLT_MAX});
  tv::cumsum(ctx(), large, large);
  EXPECT_EQ(here(large), (Floats{FLT_MAX, inf, FLT_MAX}));
}

// Two words cannot hold 1 + 2^-53 + 2^-200, so it alone is in doubt, wherever it stands.
TEST_P(Cases, OnePrefixInDoubtAmongMany) {
  for (const auto [outer, length, inner] : {std::array<std::int64_t, 3>{1, 300'001, 1},
                                            {6, 50'000, 1},
                                            {1, 100'000, 3},
                                            {3, 700, 130}}) {
    const std::int64_t lines = outer * inner;
    for (const std::int64_t fifths : {0, 2, 5}) {
      const std::int64_t line = (lines - 1) * fifths / 5;
      const std::int64_t first = line / inner * length * inner + line % inner;
      const std::int64_t tie = 3 + (length - 5) * fifths / 5;
      Doubles terms(lines * length);
      Doubles sums(terms.size());
      terms[first] = 1;
      terms[first + tie / 2 * inner] = 0x1p-200;
      terms[first + tie * inner] = 0x1p-53;
      terms[first + (tie + 1) * inner] = 0x1p-53;
      for (std::int64_t i = 0; i < length; ++i) sums[first + i * inner] = i < tie ? 1 : 1 + 0x1p-52;
      const tv::View x = there(terms);
      const tv::NdView array(x, {outer, length, inner});
      tv::cumsum(ctx(), array, tv::Axes{1}, array);
      EXPECT_TRUE(here(x) == sums) << "row " << tie << " of line " << line << " of " << lines;
    }
  }
}

TEST_P(Cases, Keys) {
  const tv::Keys keys{there(std::vector{0, 1, 0, 1, 0})};
  const tv::View x = there(Doubles{0.7, 1, 0.7, 2, 0.7});
  EXPECT_EQ(written<double>(2, [&](auto out) { tv::var(ctx(), x, keys, out, {.correction = 1}); }),
            (Doubles{0, 0.5}));

  const tv::View y = there(Floats{inf, 2, 3, 4, 0});
  EXPECT_EQ(written(2, [&](auto out) { tv::sum(ctx(), y, keys, out); }), (Floats{inf, 6}));

  constexpr std::int64_t large = std::int64_t{1} << 53;
  const tv::View z = there(Numbers{large, 1, 5, 9});
  const tv::Keys gap{there(Numbers{0, 0, 2, -1})};
  EXPECT_EQ(written<std::int64_t>(3, [&](auto out) { tv::sum(ctx(), z, gap, out); }),
            (Numbers{large + 1, 0, 5}));
}

/// More than a CPU sorts in one step, and few enough for one thread.
constexpr std::size_t many_groups = 1100;
constexpr std::int64_t hard_group = 1050;

/// Keys that deal rows to the groups in turn, and values of which the hard group gets its own.
template <class T>
std::pair<Numbers, std::vector<T>> among_many_groups(const std::vector<T>& own, T others) {
  Numbers keys(many_groups * own.size());
  std::vector<T> values(keys.size());
  for (std::size_t row = 0; row < keys.size(); ++row) {
    keys[row] = static_cast<std::int64_t>(row % many_groups);
    values[row] = keys[row] == hard_group ? own[row / many_groups] : others;
  }
  return {keys, values};
}

TEST_P(Cases, OneHardGroupAmongMany) {
  const auto check = [&]<class T>(const std::vector<T>& terms, T sum) {
    const auto [keys, x] = among_many_groups(terms, T{1});
    std::vector<T> sums(many_groups, static_cast<T>(terms.size()));
    sums[hard_group] = sum;
    const tv::Keys by{there(keys)};
    const tv::View ones = there(std::vector<T>(x.size(), 1));
    const tv::View values = there(x);
    EXPECT_EQ(written<T>(many_groups, [&](auto out) { tv::sum(ctx(), values, by, out); }), sums);
    std::vector<T> starts(many_groups, 5);
    starts[hard_group] = 0;
    const tv::View onto = there(starts);
    tv::index_add(ctx(), there(keys), values, onto);
    std::vector<T> totals(many_groups, static_cast<T>(terms.size() + 5));
    totals[hard_group] = sum;
    EXPECT_EQ(here(onto), totals);
    EXPECT_EQ(written<T>(many_groups, [&](auto out) { tv::dot(ctx(), values, ones, by, out); }),
              sums);
  };
  // Each small term is lost to the second word of a sum, but together they pass a tie.
  Floats lost{0x1p100, 1, 0x1p-24, -0x1.8p-50};
  lost.insert(lost.end(), 13, 0x1.fp-54);
  lost.push_back(-0x1p100);
  check(lost, 1 + FLT_EPSILON);
  check(Floats{1, inf, 3}, inf);
  check(Doubles{0x1p200, 1, 0x1p-53, 0x1p-150, -0x1p200}, 1 + DBL_EPSILON);
  check(Doubles{DBL_MAX, DBL_MAX, -DBL_MAX}, DBL_MAX);
  constexpr std::int64_t large = std::int64_t{1} << 52;
  check(Numbers{large, large, 1}, 2 * large + 1);
  check(Numbers{4 * large + 1, -4 * large}, std::int64_t{1});
}

TEST_P(Cases, IndexAdd) {
  const tv::View totals = there(Floats{0x1p24, 7, -0.0});
  tv::index_add(ctx(), there(std::vector{0, 1, 0}), there(Floats{1, 2, 1}), totals);
  EXPECT_EQ(here(totals), (Floats{16777218, 9, 0}));
  EXPECT_TRUE(std::signbit(here(totals)[2]));
}

TEST_P(Cases, Segments) {
  const tv::View x = there(Floats{1, 0x1p-24, 0x1p-24, 5});
  const tv::Segments runs{there(std::vector{0, 3, 3, 4})};
  EXPECT_EQ(written(3, [&](auto out) { tv::sum(ctx(), x, runs, out); }),
            (Floats{1 + 0x1p-23, 0, 5}));
  EXPECT_EQ(written<std::int64_t>(3, [&](auto out) { tv::argmin(ctx(), x, runs, out); }),
            (Numbers{1, -1, 3}));
}

TEST_P(Cases, EmptyGroups) {
  const tv::Segments empty{there(std::vector{1, 1})};
  const tv::View reals = there(Floats{-1, -1});
  const tv::View integers = there(std::vector{1, 1});
  EXPECT_FALSE(std::signbit(written(1, [&](auto out) { tv::sum(ctx(), reals, empty, out); })[0]));
  EXPECT_TRUE(std::isnan(written(1, [&](auto out) { tv::max(ctx(), reals, empty, out); })[0]));
  EXPECT_EQ(written<int>(1, [&](auto out) { tv::min(ctx(), integers, empty, out); })[0], INT32_MAX);
  EXPECT_EQ(written<int>(1, [&](auto out) { tv::max(ctx(), integers, empty, out); })[0], INT32_MIN);
  EXPECT_EQ(tv::argmax(ctx(), there(Floats{nan, nan}), {.skip_nan = true}), -1);
}

TEST_P(Cases, AnIndexCountsInCOrderOverTheReducedAxes) {
  const tv::NdView x(there(Floats{0, 0, 0, 0, 9, 0, 0, 0, 9, 0, 0, 9}), {2, 2, 3});
  EXPECT_EQ(written<std::int64_t>(2,
                                  [&](auto out) {
                                    tv::argmax(ctx(), x, tv::Axes{2, 0}, out);
                                  }),
            (Numbers{5, 1}));
  EXPECT_EQ(tv::argmax(ctx(), x), 4);
}

TEST_P(Cases, TwoInputsBroadcast) {
  const tv::NdView table(there(Floats{4, 6, 1, 2}), {2, 2});
  const tv::View row = there(Floats{1, 2});
  const tv::Axes rows{1};
  EXPECT_EQ(written(2, [&](auto out) { tv::dot(ctx(), table, row, rows, out); }), (Floats{16, 5}));
  EXPECT_EQ(written(2, [&](auto out) { tv::distance(ctx(), row, table, rows, out); }),
            (Floats{5, 0}));
  EXPECT_EQ(written(2, [&](auto out) { tv::squared_distance(ctx(), table, row, rows, out); }),
            (Floats{25, 0}));
  tv::subtract(ctx(), table, row, table);
  EXPECT_EQ(written(2, [&](auto out) { tv::norm(ctx(), table, rows, out); }), (Floats{5, 0}));
}

/// The members of a `std::mdspan`, for a table of 2 by 3 in Fortran order.
struct Span {
  const float* data;
  [[nodiscard]] const float* data_handle() const { return data; }
  static constexpr std::size_t rank() { return 2; }
  static std::size_t extent(std::size_t axis) { return axis + 2; }
  static std::size_t stride(std::size_t axis) { return axis + 1; }
};

TEST_P(Cases, AnythingShapedLikeAnMdspan) {
  const Floats values{1, 2, 3, 4, 5, 6};
  Floats sums(2);
  tv::sum(ctx(), Span{values.data()}, tv::Axes{1}, sums);
  EXPECT_EQ(sums, (Floats{9, 12}));
  EXPECT_EQ(here(tv::upload(ctx(), Span{values.data()}).view()), (Floats{1, 3, 5, 2, 4, 6}));
}

TEST_P(Cases, ThirtyTwoAxesThatMerge) {
  Numbers extents(32, 1);
  std::fill_n(extents.begin() + 10, 12, 2);
  const tv::NdView x(there(Floats(4096, 1)), extents);
  EXPECT_EQ(written(2,
                    [&](auto out) {
                      Numbers axes(32);
                      std::iota(axes.begin(), axes.end(), 0);
                      axes.erase(axes.begin() + 21);
                      tv::sum(ctx(), x, tv::Axes(axes), out);
                    }),
            Floats(2, 2048));
}

// Among zeros, a tie and the term that breaks it stand on either side of each edge between vectors,
// warps, blocks and tiles.
TEST_P(Cases, ATieIsBrokenAcrossEveryEdge) {
  constexpr std::int64_t length = 16'400;
  const Numbers edges{2, 4, 8, 16, 32, 64, 128, 256, 1024, 4096, 8192, 11'264, 16'384, length - 1};
  const std::int64_t count = std::ssize(edges);
  Floats values(count * length);
  Numbers offsets{0};
  Numbers keys;
  for (std::int64_t row = 0; row < count; ++row) {
    values[row * length] = 0x1p24;
    values[row * length + edges[row] - 1] = 1;
    values[row * length + edges[row]] = 0x1p-100;
    offsets.push_back(offsets.back() + length);
    keys.resize(offsets.back(), row);
  }
  const tv::View x = there(values);
  const tv::NdView rows(x, {count, length});
  const tv::NdView columns(there(values), {length, count});
  tv::copy(ctx(), tv::NdView(x.data(), {length, count}, {1, length}, x.memory()), columns);

  const auto sums = [&](const auto& array, const auto& groups) {
    return written(count, [&](auto out) { tv::sum(ctx(), array, groups, out); });
  };
  const Floats right(count, 16777218);
  EXPECT_EQ(sums(rows, tv::Axes{1}), right);
  EXPECT_EQ(sums(columns, tv::Axes{0}), right);
  EXPECT_EQ(sums(x, tv::Segments{there(offsets)}), right);
  EXPECT_EQ(sums(x, tv::Keys{there(keys)}), right);

  tv::cumsum(ctx(), rows, tv::Axes{1}, rows);
  const Floats prefixes = here(x);
  for (std::int64_t i = 0; i < count * length; ++i) {
    ASSERT_EQ(prefixes[i], i % length < edges[i / length] ? 16777216 : 16777218) << "at " << i;
  }

  // Two doubles hold those prefixes but not these, which therefore need the exact pass.
  Doubles wide(values.begin(), values.end());
  std::ranges::replace(wide, 0x1p24, 0x1p53);
  const tv::View y = there(wide);
  const tv::NdView wide_rows(y, {count, length});
  tv::cumsum(ctx(), wide_rows, tv::Axes{1}, wide_rows);
  wide = here(y);
  for (std::int64_t i = 0; i < count * length; ++i) {
    ASSERT_EQ(wide[i] - 0x1p53, i % length < edges[i / length] ? 0 : 2) << "at " << i;
  }
}

TEST_P(Cases, OneSegmentAmongAMillionEmptyOnes) {
  Numbers offsets(1'000'002, 100'000);
  std::fill_n(offsets.begin(), 600'000, 0);
  for (const Op op : {Op::sum, Op::argmax}) {
    check(reduction({op, Type::f32, facts(op).result_type(Type::f32)}, {100'000},
                    by_segments(offsets), {Mix::all_hard}));
  }
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Cases);

}  // namespace
}  // namespace test
