#include "io/tiling.hpp"

#include <gtest/gtest.h>

#include <array>

namespace truevec::tests {
namespace {

using io::Order;
constexpr std::array both{Order::c, Order::fortran};

TEST(Tiling, CoversEveryElementOnce) {
  for (const io::Shape& shape :
       std::vector<io::Shape>{{}, {1}, {4, 0}, {9}, {7, 1, 5}, {3, 8, 5}}) {
    for (const std::size_t limit : {1, 4, 17, 1000}) {
      const io::Tiling tiling(shape, both, limit);
      std::vector<int> visits(io::count(shape));
      for (std::size_t number = 0; number < tiling.size(); ++number) {
        EXPECT_LE(io::count(tiling[number].shape), limit);
        io::for_each_run(tiling[number], shape, Order::fortran, [&](auto first, auto length) {
          for (std::size_t i = 0; i < length; ++i) ++visits.at(first + i);
        });
      }
      EXPECT_EQ(visits, std::vector<int>(io::count(shape), 1)) << io::describe(shape);
    }
  }
}

// Reading takes linear time if runs do not get shorter as the array grows.
TEST(Tiling, KeepsRunsLongInBothOrdersAtAnySize) {
  constexpr std::size_t limit = 1 << 22;
  for (const io::Shape& shape : std::vector<io::Shape>{{1024, 1 << 15},
                                                       {1024, 1 << 30},
                                                       {1 << 30, 3},
                                                       {1 << 20, 1 << 20},
                                                       {1000, 1000, 1000},
                                                       {3, 1 << 30, 2},
                                                       {1025, 9000, 1025},
                                                       io::Shape(40, 2)}) {
    const io::Tiling tiling(shape, both, limit);
    EXPECT_GT(io::count(tiling.tile()), limit / 2) << io::describe(shape);
    for (const Order order : both) {
      EXPECT_GE(io::run_length(tiling.tile(), shape, order), 1024U) << io::describe(shape);
    }
  }
}

}  // namespace
}  // namespace truevec::tests
