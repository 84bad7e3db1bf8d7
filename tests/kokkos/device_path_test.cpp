// The kernels that the kokkos backend runs on a GPU, checked without one.

#include "tests/kokkos/device_path.hpp"

#include <limits>

#include "tests/support/checks.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

/// Long enough for whole batches and a rest in each of the 256 work items.
constexpr std::size_t long_size = 256 * 35 + 77;

class KokkosDevicePath : public testing::Test {
 protected:
  tv::Context context = device_path_on_host();
};

TEST_F(KokkosDevicePath, TakesEveryLengthRoundItsBatches) {
  for (const Type type : all_types) {
    for (const std::size_t size : {0, 1, 2, 3, 5, 255, 256, 257, 1023, 2048, 3841, 4095, 4097}) {
      const Data data = make_data(Kind::uniform, type, size);
      ASSERT_TRUE(maps_right(context, data));
      ASSERT_TRUE(reduces_right(context, data));
    }
  }
}

TEST_F(KokkosDevicePath, FollowsStridesAndWorksInPlace) {
  for (const Type type : all_types) {
    const Data data = make_data(Kind::any_bits, type, 4500);
    const Arrangements arrangements{{.offset = 1, .stride = 3}, {.stride = -1}, {.stride = -2}};
    ASSERT_TRUE(maps_right(context, data, arrangements));
    ASSERT_TRUE(maps_right_in_place(context, data, arrangements.x));
    ASSERT_TRUE(reduces_right(context, data, arrangements));
  }
}

TEST_F(KokkosDevicePath, RoundsEveryKindOfDataExactly) {
  for (const Type type : real_types) {
    for (int kind = 0; kind <= static_cast<int>(Kind::root_ties); ++kind) {
      const bool ties = kind >= static_cast<int>(Kind::sum_ties);
      for (unsigned seed = 0; seed < (ties ? unsigned{sides} : 1U); ++seed) {
        const Data data = make_data(static_cast<Kind>(kind), type, long_size, seed);
        ASSERT_TRUE(reduces_right(context, data));
      }
    }
  }
}

TEST_F(KokkosDevicePath, KeepsNonFiniteTermsOfDifferentItems) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const Type type : real_types) {
    // NOLINTNEXTLINE(misc-redundant-expression): the NaN that arithmetic makes
    for (const double other : {-1.0, infinity, -infinity, infinity - infinity}) {
      std::vector<double> x(1000, -1);
      x[3] = other;
      x[700] = -infinity;
      ASSERT_TRUE(reduces_right(context, make_data(type, x)));
    }
  }
}

TEST_F(KokkosDevicePath, TiesGoToTheLowestIndex) {
  for (const Type type : all_types) {
    std::vector<double> x(long_size, 1);
    ASSERT_TRUE(reduces_right(context, make_data(type, x)));
    // The later index belongs to the earlier work item.
    x[255] = x[256] = 2;
    ASSERT_TRUE(reduces_right(context, make_data(type, x)));
  }
}

TEST_F(KokkosDevicePath, StreamsHostArraysThroughItsQueues) {
  const Arrangement host{.place = Place::pageable};
  for (const int streams : {0, 1, 7, 32}) {
    context = device_path_on_host({.pipeline_streams = streams, .memory_budget = 16384});
    for (const Type type : {Type::f32, Type::f64, Type::f16}) {
      for (const Kind kind : {Kind::whole_numbers, Kind::cancelling}) {
        const Data data = make_data(kind, type, long_size);
        ASSERT_TRUE(maps_right(context, data, {host, {.place = Place::pinned}, host}));
        ASSERT_TRUE(reduces_right(context, data, {host, {}, host}));
      }
    }
  }
}

// The pipeline starts a thread for every 2 MiB.
TEST_F(KokkosDevicePath, QueuesWorkFromSeveralThreads) {
  std::vector<double> x(std::size_t{1} << 20);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = (i % 3 == 0 ? -1e40 : 1.0) / (1.0 + i);
  tv::Context cpu{"cpu"};
  EXPECT_EQ(tv::dot(context, x, x), tv::dot(cpu, x, x));

  std::vector<double> got(x.size());
  std::vector<double> expected(x.size());
  tv::multiply(context, x, x, got);
  tv::multiply(cpu, x, x, expected);
  EXPECT_TRUE(got == expected);
}

TEST_F(KokkosDevicePath, CarriesOnAfterRunningOutOfMemory) {
  EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_memory,
                         [&] { tv::Buffer<float>(context, std::size_t{1} << 58); }));
  EXPECT_TRUE(reduces_right(context, make_data(Kind::uniform, Type::f32, 100)));
}

}  // namespace
}  // namespace test
