#include <stdexcept>
#include <string>
#include <vector>

#include "tests/mpi/world.hpp"

namespace test {
namespace {

using Errors = MixedRanks;

/// What a `dot` throws when the lengths differ on the ranks from `first` to `last`.
tv::Error failure_on(tv::Context& context, int first, int last) {
  const std::vector<float> x(3, 1);
  const std::vector<float> y(first <= rank() && rank() <= last ? 4 + rank() : 3, 1);
  return error_from([&] { tv::mpi::dot(context, x, y, MPI_COMM_WORLD); });
}

/// The message that one process gives for the mistake of that rank.
std::string message_of(int culprit) {
  tv::Context cpu("cpu");
  const tv::Error error =
      error_from([&] { tv::dot(cpu, std::vector<float>(3), std::vector<float>(4 + culprit)); });
  return "rank " + std::to_string(culprit) + ": " + error.what();
}

TEST_P(Errors, OneRanksErrorIsThrownOnAll) {
  for (int culprit = 0; culprit < ranks(); ++culprit) {
    const int calls_before = all_reduce_calls();
    const tv::Error error = failure_on(context(), culprit, culprit);
    EXPECT_EQ(all_reduce_calls() - calls_before, 1);
    EXPECT_EQ(error.code(), tv::ErrorCode::invalid_argument);
    EXPECT_EQ(error.what(), message_of(culprit));
    EXPECT_EQ(tv::mpi::sum(context(), std::vector<int>{1}, MPI_COMM_WORLD), ranks());
  }
}

TEST_P(Errors, TheLowestFailingRankIsReported) {
  EXPECT_EQ(failure_on(context(), ranks() / 2, ranks()).what(), message_of(ranks() / 2));
}

TEST_P(Errors, AnExtremeFailsOnAllRanks) {
  const double value = 1;
  const tv::View<const double> x(rank() == ranks() - 1 ? nullptr : &value, 1);
  const std::string message =
      error_from([&] { tv::mpi::max(context(), x, MPI_COMM_WORLD); }).what();
  EXPECT_TRUE(message.starts_with("rank " + std::to_string(ranks() - 1) + ": x ")) << message;
}

TEST_P(Errors, AnExtremeOfNothingIsRefused) {
  const tv::Error error =
      error_from([&] { tv::mpi::min(context(), std::vector<float>(), MPI_COMM_WORLD); });
  EXPECT_EQ(error.code(), tv::ErrorCode::invalid_argument);
  EXPECT_TRUE(std::string(error.what()).starts_with("x is empty on every rank")) << error.what();
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Errors);

TEST(Communicator, NullIsRefused) {
  tv::Context cpu("cpu");
  const auto call = [&] { tv::mpi::sum(cpu, std::vector<float>{1}, MPI_COMM_NULL); };
  EXPECT_EQ(error_from(call).code(), tv::ErrorCode::invalid_argument);
}

TEST(Communicator, AnIntercommunicatorIsRefused) {
  if (ranks() < 2) GTEST_SKIP() << "it takes two ranks";
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, rank(), &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank() % 2, 0, &between);
  tv::Context cpu("cpu");
  const std::vector<int> one{1};
  const tv::Error error = error_from([&] { tv::mpi::sum(cpu, one, between); });
  EXPECT_EQ(error.code(), tv::ErrorCode::invalid_argument);
  EXPECT_TRUE(std::string(error.what()).starts_with("comm is an intercomm")) << error.what();
  EXPECT_EQ(tv::mpi::sum(cpu, one, half), ranks(half));
  MPI_Comm_free(&between);
  MPI_Comm_free(&half);
}

/// What every rank catches when the last one throws `exception`.
tv::Error carried(const auto& exception) {
  return error_from([&] {
    tv::detail::all_reduce<tv::Accumulator<int>>(MPI_COMM_WORLD, [&] {
      if (rank() == ranks() - 1) throw exception;
      return tv::Accumulator<int>();
    });
  });
}

TEST(Exceptions, OfEveryKindReachAllRanks) {
  const std::string prefix = "rank " + std::to_string(ranks() - 1) + ": ";
  EXPECT_EQ(carried(std::bad_alloc()).code(), tv::ErrorCode::out_of_memory);
  EXPECT_EQ(carried(tv::Error(tv::ErrorCode::no_device, "")).code(), tv::ErrorCode::no_device);
  const tv::Error cut = carried(std::runtime_error(std::string(5000, 'x')));
  EXPECT_EQ(cut.code(), tv::ErrorCode::backend_failure);
  EXPECT_EQ(cut.what(), prefix + std::string(199, 'x'));
}

}  // namespace
}  // namespace test
