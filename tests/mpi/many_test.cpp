// What has more than one sum: statistics, groupings, and the all-reduces.

#include <cmath>

#include "tests/mpi/world.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

using Many = MixedRanks;

constexpr std::int64_t rows = 40;
constexpr std::int64_t columns = 5;

/// Of seven ranks, the first two have no rows.
std::int64_t first_row(int of_rank) { return rows * of_rank * of_rank / ranks() / ranks(); }

template <class T>
struct Table {
  std::vector<T> values;
  std::int64_t first = first_row(rank());
  std::int64_t count = first_row(rank() + 1) - first;

  explicit Table(Kind kind)
      : values(elements<T>(make_data(kind, tv::detail::type_of<T>, rows * columns).x)) {}
  [[nodiscard]] tv::NdView<const T> whole() const { return {values.data(), {rows, columns}}; }
  [[nodiscard]] tv::NdView<const T> mine() const {
    return {values.data() + first * columns, {count, columns}};
  }
};

/// Runs `name` with `groups` over the ranks, and with `all_groups` on the whole.
#define EXPECT_GROUPED(name, R, shape, groups, all_groups)                                         \
  do {                                                                                             \
    std::vector<R> found(tv::NdView<R>(nullptr, shape).size());                                    \
    std::vector<R> expected(found.size());                                                         \
    tv::mpi::name(context, table.mine(), groups, tv::NdView(found.data(), shape), MPI_COMM_WORLD); \
    tv::name(cpu, table.whole(), all_groups, tv::NdView(expected.data(), shape));                  \
    EXPECT_EQ(bits_of(found), bits_of(expected)) << #name;                                         \
  } while (false)

template <class T>
void check_many(tv::Context& context, Kind kind) {
  const Table<T> table(kind);
  tv::Context cpu("cpu");
  MPI_Comm world = MPI_COMM_WORLD;
  const tv::ReduceOptions sample{.correction = 1};
  EXPECT_EQ(tv::mpi::mean(context, table.mine(), world), tv::mean(cpu, table.whole()));
  EXPECT_EQ(tv::mpi::var(context, table.mine(), world, sample),
            tv::var(cpu, table.whole(), sample));
  EXPECT_EQ(tv::mpi::stddev(context, table.mine(), world), tv::stddev(cpu, table.whole()));
  EXPECT_EQ(tv::mpi::argmin(context, table.mine(), world), tv::argmin(cpu, table.whole()));
  EXPECT_EQ(tv::mpi::argmax(context, table.mine(), world), tv::argmax(cpu, table.whole()));

  std::vector<int> keys(rows);
  for (int row = 0; row < rows; ++row) keys[row] = row * row % 7 - 1;
  const auto my_keys = std::span(keys).subspan(table.first, table.count);
  const auto check = [&](const std::vector<std::int64_t>& extents, const auto& groups,
                         const auto& all_groups) {
    const std::span<const std::int64_t> shape(extents);
    EXPECT_GROUPED(sum, tv::Sum<T>, shape, groups, all_groups);
    EXPECT_GROUPED(mean, float, shape, groups, all_groups);
    EXPECT_GROUPED(var, double, shape, groups, all_groups);
    EXPECT_GROUPED(max, T, shape, groups, all_groups);
    EXPECT_GROUPED(argmin, std::int64_t, shape, groups, all_groups);
  };
  check({columns}, tv::Axes{0}, tv::Axes{0});
  check({6, columns}, tv::Keys{my_keys}, tv::Keys{keys});
  check({rows - 8, columns}, tv::Windows{9}, tv::Windows{9});

  std::vector<double> mine(table.count);
  std::vector<double> all(rows);
  tv::mpi::mean(context, table.mine(), tv::Axes{1}, mine, world);
  tv::mean(cpu, table.whole(), tv::Axes{1}, all);
  EXPECT_TRUE(std::ranges::equal(mine, std::span(all).subspan(table.first, table.count)));

  tv::Partial partial(context, table.mine(), tv::Axes{0}, {.squares = true});
  tv::mpi::all_reduce(partial, world);
  EXPECT_EQ(partial.to_bytes(),
            tv::Partial(cpu, table.whole(), tv::Axes{0}, {.squares = true}).to_bytes());
}

TEST_P(Many, ResultsHaveTheBitsOfOneProcess) {
  check_many<float>(context(), Kind::uniform);
  check_many<float>(context(), Kind::whole_numbers);
  check_many<double>(context(), Kind::whole_range);
  check_many<std::int32_t>(context(), Kind::uniform);
}

TEST_P(Many, StatisticsOfPairsHaveTheBitsOfOneProcess) {
  const Table<double> x(Kind::whole_range);
  const Table<double> y(Kind::uniform);
  tv::Context cpu("cpu");
  MPI_Comm world = MPI_COMM_WORLD;
  EXPECT_EQ(tv::mpi::weighted_mean(context(), x.mine(), y.mine(), world),
            tv::weighted_mean(cpu, x.whole(), y.whole()));
  EXPECT_EQ(tv::mpi::cov(context(), x.mine(), y.mine(), world), tv::cov(cpu, x.whole(), y.whole()));
  EXPECT_EQ(tv::mpi::corr(context(), x.mine(), y.mine(), world),
            tv::corr(cpu, x.whole(), y.whole()));
}

TEST_P(Many, ThirtyAccumulatorsTakeOneCollective) {
  for (const double extra : {0.0, 1e-300, -1e300, double{INFINITY}}) {
    const auto share = [&](int of_rank, std::vector<tv::Accumulator<double>>& sums) {
      for (int i = 0; i < 30; ++i) sums[i].add_product(std::sin(i + of_rank), std::ldexp(0.1, i));
      if (of_rank == ranks() - 1) sums[7] += extra;
    };
    std::vector<tv::Accumulator<double>> found(30);
    std::vector<tv::Accumulator<double>> expected(30);
    share(rank(), found);
    for (int other = 0; other < ranks(); ++other) share(other, expected);
    const int calls_before = all_reduce_calls();
    tv::mpi::all_reduce(found, MPI_COMM_WORLD);
    EXPECT_EQ(all_reduce_calls() - calls_before, extra == 0 ? 1 : 2);
    for (int i = 0; i < 30; ++i) EXPECT_EQ(found[i].to_bytes(), expected[i].to_bytes());
  }
}

TEST_P(Many, ArraysAddElementByElement) {
  tv::Context cpu("cpu");
  for (const std::int64_t size : {0, 3, 100'003}) {
    const auto all = elements<float>(make_data(Kind::spread, Type::f32, size * ranks()).x);
    std::vector<float> expected(size);
    tv::sum(cpu, tv::NdView(all.data(), {ranks(), size}), tv::Axes{0}, expected);
    const auto mine = std::span(all).subspan(rank() * size, size);

    std::vector<float> found(size);
    tv::mpi::all_reduce(context(), mine, found, MPI_COMM_WORLD);
    EXPECT_EQ(found, expected);
    tv::Buffer<float> in_place = tv::upload(context(), mine);
    tv::mpi::all_reduce(context(), in_place, in_place, MPI_COMM_WORLD);
    std::ranges::fill(found, 0);
    tv::copy(context(), in_place, found);
    EXPECT_EQ(found, expected);
  }
}

TEST_P(Many, OneRanksErrorIsThrownOnAll) {
  const bool culprit = rank() == ranks() - 1;
  const std::vector<float> x(2, 1);
  const std::vector<int> keys{0, culprit ? 9 : 1};
  std::vector<float> out(2, 7);
  const tv::Error error =
      error_from([&] { tv::mpi::sum(context(), x, tv::Keys{keys}, out, MPI_COMM_WORLD); });
  EXPECT_EQ(error.code(), tv::ErrorCode::out_of_range);
  EXPECT_TRUE(std::string(error.what()).starts_with("rank " + std::to_string(ranks() - 1)));
  error_from([&] {
    tv::mpi::all_reduce(context(), x, std::span(out).first(culprit ? 1 : 2), MPI_COMM_WORLD);
  });
  if (ranks() > 1) {
    const auto unlike = std::span(x).first(culprit ? 1 : 2);
    error_from([&] {
      tv::mpi::all_reduce(context(), unlike, std::span(out).first(unlike.size()), MPI_COMM_WORLD);
    });
    tv::Partial partial(context(), unlike, tv::Axes{});
    error_from([&] { tv::mpi::all_reduce(partial, MPI_COMM_WORLD); });
  }
  EXPECT_EQ(out, std::vector<float>(2, 7));
  EXPECT_EQ(tv::mpi::mean(context(), x, MPI_COMM_WORLD), 1);
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Many);

}  // namespace
}  // namespace test
