// Which kernel a shape gets on an H100, and that no plan asks more than a GPU has.

#include <gtest/gtest.h>

#include <random>

#include "backends/cuda/map/plan.hpp"
#include "backends/cuda/matmul/plan.hpp"
#include "backends/cuda/reduce/rolling_plan.hpp"
#include "backends/cuda/reduce/scatter_plan.hpp"
#include "backends/cuda/reduce/team_plan.hpp"
#include "backends/cuda/reduce/vector/plan.hpp"
#include "backends/cuda/scan/plan.hpp"
#include "backends/portable/window_plan.hpp"
#include "tests/planners/gpus.hpp"

namespace truevec::detail::cuda {
namespace {

/// Planners look at no element.
alignas(16) std::byte memory[32];

ReduceJob reduction(Op op, std::initializer_list<Axis> outer, Axis inner) {
  ReduceJob job{};
  job.op = op;
  job.type = Type::f32;
  job.x = job.y = job.out = memory;
  job.epilogue = {op, Type::f32, {}, false, Form::rounded};
  job.by = By::axes;
  job.groups = 1;
  job.outer = make_walk(outer, Pace::inputs);
  job.inner = make_walk({&inner, 1}, Pace::inputs);
  return job;
}

MatmulJob product(std::int64_t m, std::int64_t n, std::int64_t k) {
  return as_matmul(reduction(Op::dot, {{m, {k, 0, n}}, {n, {0, 1, 1}}}, {k, {1, n, 0}})).value();
}

ReduceJob by_keys(std::int64_t rows, std::int64_t groups) {
  ReduceJob job = reduction(Op::sum, {}, {rows, {1, 0, 0}});
  job.by = By::keys;
  job.groups = groups;
  return job;
}

ScanJob scan(Axis line, Axis lines) {
  return {Type::f32, memory,
          memory,    {Op::sum, Type::f32, {}, false, Form::rounded},
          line,      make_walk({&lines, 1}, Pace::inputs),
          nullptr};
}

MapJob map(std::int64_t rows, std::int64_t columns, bool transposed) {
  const Axis axes[] = {{rows, {transposed ? 1 : columns, 0, columns}},
                       {columns, {transposed ? rows : 1, 1, 1}}};
  return {Op::add, Type::f32, memory, memory, memory, {}, {}, make_walk(axes, Pace::output)};
}

TEST(Plans, JoinTheSidesOfAnImageBesideTransposedFilters) {
  const ReduceJob job = reduction(
      Op::dot,
      {{32, {100'352, 0, 401'408}}, {512, {0, 1, 784}}, {28, {28, 0, 28}}, {28, {1, 0, 1}}},
      {128, {784, 512, 0}});
  EXPECT_EQ(as_matmul(job).value().batches, 32);
}

TEST(Plans, OfVectorMaps) {
  const auto plan = [](std::int64_t size, int offset, std::int64_t stride, bool over_link = false) {
    return describe(
        plan_map({Op::copy, Type::f32, {memory + offset, size, stride}, {}, {memory, size}, {}, {}},
                 over_link));
  };
  EXPECT_EQ(plan(1000, 0, 1), "packs of 8");
  EXPECT_EQ(plan(1000, 0, 1, true), "packs of 16");
  EXPECT_EQ(plan(1 << 24, 0, 1), "packs of 16");
  EXPECT_EQ(plan(1000, 4, 1), "strided");
  EXPECT_EQ(plan(1 << 24, 4, 1), "shifted packs of 16");
  EXPECT_EQ(plan(1 << 24, 0, 2), "strided");
  EXPECT_EQ(plan(std::int64_t{1} << 31, 0, 2), "strided, 64-bit indices");
}

TEST(Plans, OfMapsOnSeveralAxes) {
  EXPECT_EQ(describe(plan_map(map(4096, 4096, false))), "tiles 256 wide, 8192 x 256");
  EXPECT_EQ(describe(plan_map(map(4096, 4096, true))), "tiles 16 wide, 8192 x 256");
  EXPECT_EQ(describe(plan_map(map(2, 3, false))), "singly, 1 x 256");
}

TEST(Plans, OfVectorReductions) {
  EXPECT_EQ(describe(plan_vector_reduce(hopper, 0)), "1 x 256");
  EXPECT_EQ(describe(plan_vector_reduce(hopper, 1024)), "1 x 1024");
  EXPECT_EQ(describe(plan_vector_reduce(hopper, 1 << 26)), "128 x 1024");
  EXPECT_EQ(describe(plan_vector_reduce(turing, 1 << 26)), "40 x 1024");
}

TEST(Plans, OfSumsByKey) {
  EXPECT_FALSE(suits_scatter(by_keys(1000, 900)));
  ASSERT_TRUE(suits_scatter(by_keys(1 << 26, 4)));
  EXPECT_EQ(describe(plan_scatter(hopper, by_keys(1 << 26, 4))),
            "2048 slots, 64 for a key, 396 x 512");
  EXPECT_EQ(describe(plan_scatter(hopper, by_keys(1 << 26, 8000))),
            "8192 slots, 1 for a key, 132 x 768");
}

TEST(Plans, OfProducts) {
  const auto plan = [](const Gpu& gpu, std::int64_t m, std::int64_t n, std::int64_t k) {
    return describe(plan_matmul(gpu, product(m, n, k)));
  };
  EXPECT_EQ(plan(hopper, 4096, 4096, 4096),
            "wgmma residues on panels of 1 x 4096 x 4096, 4096 terms at a time");
  EXPECT_EQ(plan(turing, 8192, 8192, 8192),
            "mma residues on panels of 1 x 4096 x 4096, 4096 terms at a time");
  EXPECT_EQ(plan(hopper, 8, 4096, 4096),
            "thin tiles on panels of 1 x 8 x 4096 in 4 x 3 parts, 384 x 128");
  EXPECT_EQ(plan(hopper, 512, 512, 512),
            "square tiles on panels of 1 x 512 x 512 in 4 x 1 parts, 256 x 128");
  EXPECT_EQ(plan(hopper, 3, 3, 1 << 20), "reductions on panels of 1 x 3 x 3");

  // As the wide factor, 36 lines would be padded to 64.
  MatmulJob tall = product(8000, 36, 200);
  tall.job.type = tall.job.epilogue.type = Type::f64;
  EXPECT_EQ(plan_matmul(hopper, tall).direct.value().wide, 0);
}

TEST(Plans, OfScans) {
  const Carry carry{};
  ScanJob rows = scan({1000, {1, 0, 1}}, {1000, {1000, 1, 1000}});
  EXPECT_TRUE(scans_along(rows));
  rows.carry = &carry;
  EXPECT_FALSE(scans_along(rows));
  const ScanJob narrow = scan({1 << 24, {4, 0, 4}}, {4, {1, 0, 1}});
  EXPECT_FALSE(scans_along(narrow));
  EXPECT_EQ(describe(plan_across(hopper, narrow)), "few lines in 32768 parts, 1024 x 128");
}

TEST(Plans, FitTheGpuForAnyShape) {
  std::mt19937_64 random(1);
  const auto extent = [&](int bits) {
    return static_cast<std::int64_t>(2 + random() % (std::uint64_t{1} << random() % bits));
  };
  for (int round = 0; round < 5000; ++round) {
    const Gpu& gpu = round % 2 == 0 ? hopper : turing;
    const std::int64_t a = extent(20);
    const std::int64_t b = extent(16);
    SCOPED_TRACE(testing::Message() << a << " by " << b << ", round " << round);
    const auto check = [&](const Grid& grid) {
      EXPECT_TRUE(grid.blocks >= 1 && grid.blocks <= INT32_MAX && grid.threads >= 1 &&
                  grid.threads <= 1024)
          << describe(grid);
      EXPECT_LE(grid.shared_bytes, static_cast<std::size_t>(gpu.most_shared_bytes()));
    };
    check(plan_map(map(a, b, round % 3 == 0)).grid);
    check(plan_scatter(gpu, by_keys(a * b, b)).grid);
    const AcrossPlan across = plan_across(gpu, scan({a, {b, 0, b}}, {b, {1, 0, 1}}));
    check(across.grid);
    EXPECT_GE(across.parts * across.part_length, a);

    const MatmulJob job = product(a, b, 4 * extent(14));
    const MatmulPlan whole = plan_matmul(gpu, job);
    if (const std::optional<DirectPlan>& direct = whole.direct) {
      check(direct->grid);
      EXPECT_GE(direct->parts * direct->share * direct->warp_terms, job.terms);
      EXPECT_TRUE(direct->parts == 1 || direct->tiles(whole.panel) <= TeamPlan::most_split_tiles);
    }
    const TeamFacts facts{16, 1024 * gpu.multiprocessors, true, true, true, false, 0, 0};
    for (const ReduceJob& sums : {reduction(Op::sum, {{a, {b, 0, 1}}}, {b, {1, 0, 0}}),
                                  reduction(Op::sum, {{b, {1, 0, 1}}}, {a, {b, 0, 0}})}) {
      const TeamPlan teams = plan_teams(sums, facts);
      check({teams.blocks, teams.threads});
      EXPECT_LE(teams.threads, TeamPlan::most_threads);
      EXPECT_TRUE(teams.parts == 1 || teams.tiles <= TeamPlan::most_split_tiles);
    }
  }
}

ReduceJob by_window(Op op, std::int64_t rows, std::int64_t length) {
  ReduceJob job = reduction(op, {}, {rows, {1, 0, 0}});
  job.by = By::windows;
  job.window_length = length;
  job.groups = rows - length + 1;
  job.group_stride = 1;
  return job;
}

TEST(WindowPlans, TheRollingKernelTakesPlainVectorsAndStaysWithinThem) {
  constexpr std::int64_t rows = 10'000'019;
  for (const std::int64_t length : {1, 3, 1919, 1920, 1921, 100'000, 1'900'000}) {
    const ReduceJob job = by_window(length % 2 == 0 ? Op::mean : Op::stddev, rows, length);
    const RollingPlan plan = plan_rolling(job).value();
    EXPECT_EQ(plan.rest + plan.tiles_in_window * RollingPlan::tile, length);
    EXPECT_GE(plan.blocks * RollingPlan::tile, job.groups);
    EXPECT_LE(plan.rest + plan.tiles * RollingPlan::tile, rows);
    EXPECT_EQ(plan.tiles > 0, length >= RollingPlan::tile);
  }
  EXPECT_FALSE(plan_rolling(by_window(Op::sum, rows, 3'000'000)));
  EXPECT_FALSE(plan_rolling(by_window(Op::max, rows, 3)));
  ReduceJob fractional = by_window(Op::var, rows, 3);
  fractional.epilogue.correction = 0.1;
  EXPECT_FALSE(plan_rolling(fractional));
  ReduceJob strided = by_window(Op::sum, rows, 3);
  strided.inner.axis[0].stride.x = 2;
  EXPECT_FALSE(plan_rolling(strided));
}

TEST(WindowPlans, ATreeGrowsWithTheRowsAndNotWithTheWindow) {
  for (std::int64_t rows = 1000; rows <= 10'000'000'000; rows *= 10) {
    EXPECT_EQ(plan_first_tree(rows, 64, 16).nodes, 0);
    for (std::int64_t length = 100; length <= rows; length *= 10) {
      const TreePlan tree = plan_first_tree(rows, length, 16);
      EXPECT_LE(tree.nodes, rows / 28);
      // The longest window takes fewer than 8 nodes of the top level.
      EXPECT_LT(length >> (tree.tile_bits + TreePlan::fan_bits * (tree.levels - 1)), 8);
    }
  }
}

}  // namespace
}  // namespace truevec::detail::cuda
