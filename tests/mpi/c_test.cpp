// The all-reduce of an array, through truevec_mpi.h.

#include <vector>

#include "tests/mpi/world.hpp"
#include "truevec/truevec_mpi.h"

namespace test {
namespace {

class FromC : public testing::Test {
 protected:
  void SetUp() override { EXPECT_EQ(truevec_context_create("cpu", &context), TRUEVEC_OK); }
  void TearDown() override { truevec_context_destroy(context); }

  truevec_context* context = nullptr;
};

TEST_F(FromC, AnArrayHasTheBitsOfTheCppCall) {
  tv::Context cpu("cpu");
  for (const std::int64_t n : {0, 1, 5, 300'001}) {
    std::vector<double> x(2 * n);
    for (std::int64_t i = 0; i < 2 * n; ++i)
      x[i] = 0.1 * static_cast<double>(i + rank()) * (rank() % 2 == 0 ? 1e17 : -1);
    const tv::View<const double> evens(x.data(), n, 2);
    std::vector<double> expected(n);
    std::vector<double> found(n);
    tv::mpi::all_reduce(cpu, evens, expected, MPI_COMM_WORLD);
    EXPECT_EQ(truevec_all_reduce_f64(context, n, x.data(), 2, found.data(), 1, TRUEVEC_HOST,
                                     MPI_COMM_WORLD),
              TRUEVEC_OK);
    EXPECT_TRUE(found == expected) << n;
  }
}

TEST_F(FromC, AnArrayIsRoundedOnceInPlace) {
  float x = rank() == 0 ? 0x1p24F : 1;
  EXPECT_EQ(truevec_all_reduce_f32(context, 1, &x, 1, &x, 1, TRUEVEC_HOST, MPI_COMM_WORLD),
            TRUEVEC_OK);
  EXPECT_EQ(x, static_cast<float>(0x1p24 + ranks() - 1));
}

TEST_F(FromC, OneRanksMistakeIsEveryRanksError) {
  const bool last = rank() == ranks() - 1;
  float x[2] = {1, 2};
  const auto reduce = [&](truevec_context* given, std::int64_t n, const float* from) {
    return truevec_all_reduce_f32(given, n, from, 1, x, 1, TRUEVEC_HOST, MPI_COMM_WORLD);
  };
  EXPECT_EQ(reduce(last ? nullptr : context, 2, x), TRUEVEC_INVALID_ARGUMENT);
  EXPECT_EQ(reduce(context, last ? -1 : 2, x), TRUEVEC_INVALID_ARGUMENT);
  EXPECT_EQ(reduce(context, 2, last ? nullptr : x), TRUEVEC_INVALID_ARGUMENT);
  if (ranks() > 1) {
    EXPECT_EQ(reduce(context, last ? 1 : 2, x), TRUEVEC_INVALID_ARGUMENT);
  }
  EXPECT_EQ(x[1], 2);
}

}  // namespace
}  // namespace test
