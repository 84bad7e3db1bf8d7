// Partial, against the calls on whole arrays, which tests/groups checks against the oracle.

#include <cmath>

#include "tests/support/fixture.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

using Partials = BackendTest;

constexpr std::int64_t rows = 300;
constexpr std::int64_t columns = 7;

/// `piece(first, count)` gives the Partial of some rows.
template <class T>
void check_pieces(tv::NdView<const T> whole, const auto& groups, bool skip_nan, const auto& piece) {
  const auto travelled = [](const tv::Partial<T>& sent) {
    return tv::Partial<T>::from_bytes(sent.to_bytes());
  };
  const tv::Partial<T> total =
      travelled(piece(100, 200)) + piece(0, 0) + (piece(0, 1) += piece(1, 99));
  EXPECT_EQ(total.to_bytes(), piece(0, rows).to_bytes());

  tv::Context cpu("cpu");
  const auto check = [&]<class R>(Op op, const std::vector<R>& found, double correction) {
    std::vector<R> expected(found.size());
    const tv::NdView<R> out(expected.data(), total.extents());
    tv::detail::reduce(cpu, op, whole, whole, raw_grouping(groups), out,
                       {.correction = correction, .skip_nan = skip_nan});
    for (std::size_t i = 0; i < found.size(); ++i)
      EXPECT_TRUE(has_bits(found[i], bits_of(expected[i]))) << name(op) << i;
  };
  check(Op::sum, total.template sum<std::conditional_t<sizeof(T) == 8, double, tv::Sum<T>>>(), 0);
  check(Op::mean, total.template mean<double>(), 0);
  check(Op::var, total.var(1), 1);
  check(Op::stddev, total.template stddev<tv::bfloat16>(), 0);
}

template <class T>
void check_groupings(tv::Context& context, Kind kind, bool skip_nan) {
  const Data data = make_data(kind, tv::detail::type_of<T>, rows * columns);
  SCOPED_TRACE(data.name + " " + std::string(name(data.type)));
  const std::vector<T> x = elements<T>(data.x);
  const tv::Buffer<T> placed = tv::upload(context, x);
  const tv::NdView<const T> whole(x.data(), {rows, columns});
  const auto some = [&](std::int64_t first, std::int64_t count) {
    return tv::NdView<const T>(placed.data() + first * columns, {count, columns}, {columns, 1},
                               placed.memory());
  };
  const tv::PartialOptions options{.squares = true, .skip_nan = skip_nan};

  for (const tv::Axes& axes : {tv::Axes{0}, tv::Axes{0, 1}}) {
    check_pieces(whole, axes, skip_nan, [&](std::int64_t first, std::int64_t count) {
      return tv::Partial(context, some(first, count), axes, options);
    });
  }
  std::vector<std::int32_t> keys(rows);
  for (int row = 0; row < rows; ++row) keys[row] = row * row % 11 - 1;
  check_pieces(whole, tv::Keys{keys}, skip_nan, [&](std::int64_t first, std::int64_t count) {
    const auto mine = std::span(keys).subspan(first, count);
    return tv::Partial(context, some(first, count), tv::Keys{mine}, 12, options);
  });
  const std::vector<std::int64_t> offsets{0, 0, 50, 51, 290};
  check_pieces(whole, tv::Segments{offsets}, skip_nan, [&](std::int64_t first, std::int64_t count) {
    std::vector<std::int64_t> mine = offsets;
    for (std::int64_t& offset : mine) offset = std::clamp<std::int64_t>(offset - first, 0, count);
    return tv::Partial(context, some(first, count), tv::Segments{mine}, options);
  });
}

TEST_P(Partials, PiecesAddUpToTheBitsOfTheWhole) {
  for (const Kind kind : {Kind::uniform, Kind::whole_range, Kind::subnormals, Kind::any_bits}) {
    check_groupings<float>(context(), kind, kind == Kind::any_bits);
    check_groupings<double>(context(), kind, false);
  }
  check_groupings<tv::float16>(context(), Kind::any_bits, true);
  check_groupings<std::int64_t>(context(), Kind::uniform, false);
}

TEST_P(Partials, PairsAndWeightsAddUpToTheBitsOfTheWhole) {
  tv::Context cpu("cpu");
  const tv::ReduceOptions skip{.skip_nan = true};
  for (const Kind kind : {Kind::uniform, Kind::whole_range, Kind::any_bits}) {
    const Data data = make_data(kind, Type::f64, rows);
    const std::vector<double> x = elements<double>(data.x);
    const std::vector<double> y = elements<double>(data.y);
    const auto pieces = [&](const auto& inputs) {
      const auto piece = [&](std::size_t first, std::size_t count) {
        const tv::Partial part(
            context(),
            inputs(std::span(x).subspan(first, count), std::span(y).subspan(first, count)),
            {.skip_nan = true});
        return tv::Partial<double>::from_bytes(part.to_bytes());
      };
      return piece(1, rows - 1) + piece(0, 0) + piece(0, 1);
    };
    const auto pairs = pieces([](auto a, auto b) { return tv::Pairs{a, b}; });
    const auto weighted = pieces([](auto a, auto b) { return tv::Weighted{a, b}; });
    EXPECT_TRUE(has_bits(pairs.cov()[0], bits_of(tv::cov(cpu, x, y, skip)))) << data.name;
    EXPECT_TRUE(has_bits(pairs.corr()[0], bits_of(tv::corr(cpu, x, y, skip)))) << data.name;
    EXPECT_TRUE(has_bits(weighted.mean()[0], bits_of(tv::weighted_mean(cpu, x, y, skip))))
        << data.name;
    EXPECT_TRUE(fails_with(
        tv::ErrorCode::invalid_argument, [&] { (void)(pairs + weighted); }, "weights"));
  }
}

TEST_P(Partials, ManySumsMayAllBeLong) {
  constexpr std::int64_t sums = 20'000;
  std::vector<double> x(2 * sums, 1e-300);
  std::fill_n(x.begin(), sums, 1e300);
  const tv::Partial both(context(), tv::NdView(x.data(), {2, sums}), tv::Axes{0});
  std::ranges::fill(x, -1e300);
  const tv::Partial rest =
      both + tv::Partial(context(), tv::NdView(x.data(), {1, sums}), tv::Axes{0});
  EXPECT_EQ(rest.sum(), std::vector(sums, 1e-300));
  EXPECT_EQ(rest.count(), std::vector<std::int64_t>(sums, 3));
}

TEST_P(Partials, WhatDoesNotMatchIsRefused) {
  const std::vector<float> x{1, 2, NAN};
  tv::Partial plain(context(), x, {.skip_nan = true});
  EXPECT_THROW(plain += tv::Partial(context(), x, {.squares = true}), tv::Error);
  EXPECT_THROW(plain += tv::Partial(context(), x, tv::Axes{}), tv::Error);
  EXPECT_THROW((void)plain.var(), tv::Error);
  EXPECT_THROW((void)tv::Partial<double>::from_bytes(plain.to_bytes()), tv::Error);
  EXPECT_THROW((void)tv::Accumulator<float>::from_bytes(plain.to_bytes()), tv::Error);
  EXPECT_EQ(plain.mean(), std::vector{1.5F});
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Partials);

}  // namespace
}  // namespace test
