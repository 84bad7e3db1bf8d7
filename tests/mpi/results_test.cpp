#include <limits>
#include <vector>

#include "tests/mpi/world.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

using Results = MixedRanks;

enum class Split { uneven, dealt_out, all_on_last };

/// This rank's share. Of seven uneven shares, some are empty.
template <class T>
tv::View<const T> share(tv::View<const T> whole, Split split) {
  const std::size_t n = whole.size();
  const auto part = [&](std::size_t first, std::size_t count, int stride) {
    return tv::View<const T>(count > 0 ? whole.data() + first : nullptr, count, stride,
                             whole.memory());
  };
  if (split == Split::dealt_out) {
    return part(rank(), (n + ranks() - 1 - rank()) / ranks(), ranks());
  }
  if (split == Split::all_on_last) return part(0, rank() == ranks() - 1 ? n : 0, 1);
  const auto start = [&](int r) { return n * (r * r / 3 * 3) / (ranks() * ranks()); };
  const std::size_t end = rank() == ranks() - 1 ? n : start(rank() + 1);
  return part(start(rank()), end - start(rank()), 1);
}

/// Compares every operation with one process's result on the whole of `data`.
template <class T>
void check(tv::Context& context, const Data& data, Split split, bool uploaded) {
  SCOPED_TRACE(testing::Message() << data.name << ", " << name(data.type) << ", rank " << rank());
  const std::vector<T> x = elements<T>(data.x);
  const std::vector<T> y = elements<T>(data.y);
  const tv::Buffer<T> x_buffer = uploaded ? tv::upload(context, x) : tv::Buffer<T>();
  const tv::Buffer<T> y_buffer = uploaded ? tv::upload(context, y) : tv::Buffer<T>();
  const auto my_x = share(uploaded ? x_buffer.view() : tv::View<const T>(x), split);
  const auto my_y = share(uploaded ? y_buffer.view() : tv::View<const T>(y), split);
  tv::Context cpu("cpu");
  MPI_Comm world = MPI_COMM_WORLD;
  const int calls_before = all_reduce_calls();

  EXPECT_EQ(bits_of(tv::mpi::min(context, my_x, world)), bits_of(tv::min(cpu, x)));
  EXPECT_EQ(bits_of(tv::mpi::max(context, my_x, world)), bits_of(tv::max(cpu, x)));
  const auto outcome = [](const auto& call) -> std::optional<Bits> {
    try {
      return bits_of(call());
    } catch (const tv::Error& error) {
      EXPECT_EQ(error.code(), tv::ErrorCode::overflow);
      return std::nullopt;
    }
  };
  EXPECT_EQ(outcome([&] { return tv::mpi::sum(context, my_x, world); }),
            outcome([&] { return tv::sum(cpu, x); }));
  EXPECT_EQ(outcome([&] { return tv::mpi::dot(context, my_x, my_y, world); }),
            outcome([&] { return tv::dot(cpu, x, y); }));
  EXPECT_EQ(outcome([&] { return tv::mpi::squared_distance(context, my_x, my_y, world); }),
            outcome([&] { return tv::squared_distance(cpu, x, y); }));
  if constexpr (tv::Real<T>) {
    EXPECT_EQ(bits_of(tv::mpi::norm(context, my_x, world)), bits_of(tv::norm(cpu, x)));
    EXPECT_EQ(bits_of(tv::mpi::distance(context, my_x, my_y, world)),
              bits_of(tv::distance(cpu, x, y)));
  }
  EXPECT_EQ(all_reduce_calls() - calls_before, tv::Real<T> ? 7 : 5);
}

/// Splits and kinds of memory take turns, which keeps seven ranks on one GPU quick.
template <class T>
void check_kinds(tv::Context& context, Type type, std::initializer_list<Kind> kinds) {
  unsigned turn = static_cast<unsigned>(type);
  for (const Kind kind : kinds) {
    ++turn;
    check<T>(context, make_data(kind, type, 5003, turn), static_cast<Split>(turn % 3), turn % 2);
  }
}

TEST_P(Results, RealsHaveTheBitsOfOneProcess) {
  if (!BackendTest::context().is_exact()) GTEST_SKIP() << "this backend rounds as it goes";
  const auto kinds = {Kind::uniform,    Kind::any_bits,    Kind::zeros,
                      Kind::cancelling, Kind::exact_zero,  Kind::huge_products,
                      Kind::sum_ties,   Kind::square_ties, Kind::root_ties};
  check_kinds<float>(context(), Type::f32, kinds);
  check_kinds<double>(context(), Type::f64, kinds);
  check_kinds<tv::float16>(context(), Type::f16, {Kind::uniform, Kind::any_bits});
  check_kinds<tv::bfloat16>(context(), Type::bf16, {Kind::any_bits, Kind::cancelling});
}

TEST_P(Results, IntegersAreTrueOrAnErrorAsInOneProcess) {
  check_kinds<std::int32_t>(context(), Type::i32, {Kind::uniform, Kind::whole_numbers});
  check_kinds<std::int64_t>(context(), Type::i64, {Kind::uniform, Kind::whole_numbers});
}

/// With two or more ranks, the values meet only in the merge.
TEST_P(Results, SpecialValuesOnDifferentRanks) {
  constexpr float inf = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float largest = std::numeric_limits<float>::max();
  const auto mine = [](const std::vector<float>& all) {
    return share<float>(all, Split::dealt_out);
  };
  const auto sum = [&](const std::vector<float>& all) {
    return bits_of(tv::mpi::sum(context(), mine(all), MPI_COMM_WORLD));
  };
  const auto min = [&](const std::vector<float>& all) {
    return bits_of(tv::mpi::min(context(), mine(all), MPI_COMM_WORLD));
  };
  const auto max = [&](const std::vector<float>& all) {
    return bits_of(tv::mpi::max(context(), mine(all), MPI_COMM_WORLD));
  };
  EXPECT_EQ(sum({}), bits_of(0.0f));
  EXPECT_EQ(sum({1, 2, 3}), bits_of(6.0f));
  EXPECT_EQ(sum({inf, -inf}), bits_of(nan));
  EXPECT_EQ(sum({1, -inf}), bits_of(-inf));
  EXPECT_EQ(min({0.0f, -0.0f}), bits_of(-0.0f));
  EXPECT_EQ(max({-0.0f, 0.0f}), bits_of(0.0f));
  EXPECT_EQ(min({-inf, nan}), bits_of(nan));
  EXPECT_EQ(max({1, -nan, inf}), bits_of(nan));
  EXPECT_EQ(min({inf}), bits_of(inf));
  EXPECT_EQ(max({-3}), bits_of(-3.0f));
  if (!BackendTest::context().is_exact()) return;
  EXPECT_EQ(sum({0x1p100f, 1, -0x1p100f}), bits_of(1.0f));
  EXPECT_EQ(sum({0x1p24f, 1}), bits_of(16777216.0f));
  EXPECT_EQ(sum({0x1p24f, 1, 0x1p-100f}), bits_of(16777218.0f));
  EXPECT_EQ(sum({largest, largest, -largest}), bits_of(largest));
}

TEST_P(Results, OnlyTheCommunicatorTakesPart) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, rank(), &half);
  const std::vector<double> one{1};
  EXPECT_EQ(tv::mpi::sum(context(), one, half), ranks(half));
  EXPECT_EQ(tv::mpi::sum(context(), one, MPI_COMM_SELF), 1);
  MPI_Comm_free(&half);
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Results);

}  // namespace
}  // namespace test
