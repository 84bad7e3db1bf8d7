#include "backends/cuda/runtime/architectures.hpp"

#include <gtest/gtest.h>

namespace truevec::detail::cuda {
namespace {

TEST(Architectures, MachineCodeRunsWithinItsGenerationAndPtxBeyond) {
  EXPECT_TRUE(can_run(900, {900}, 0));
  EXPECT_TRUE(can_run(890, {800, 900}, 0));
  EXPECT_FALSE(can_run(1000, {900}, 0));
  EXPECT_TRUE(can_run(1000, {900}, 900));
  EXPECT_FALSE(can_run(800, {860}, 860));
}

}  // namespace
}  // namespace truevec::detail::cuda
