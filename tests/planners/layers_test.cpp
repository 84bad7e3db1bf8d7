// Which fused kernel a layer gets, and that none asks more than a GPU has.

#include <gtest/gtest.h>

#include "backends/cuda/layers/plan.hpp"
#include "tests/planners/gpus.hpp"

namespace truevec::detail::cuda {
namespace {

RowJob row_job(Axis rows, std::int64_t length, std::int64_t stride) {
  RowJob job{};
  job.rows = make_walk({&rows, 1}, Pace::given);
  job.length = length;
  job.x.stride = stride;
  return job;
}

AttentionJob sweep_job(Sweep sweep, int queries, int keys, int depth) {
  AttentionJob job{};
  job.sweep = sweep;
  job.batches = 2;
  job.heads = 16;
  job.queries = queries;
  job.keys = keys;
  job.of_key[0].length = job.of_key[1].length = job.out.length = depth;
  return job;
}

TEST(LayerPlans, ShortRowsStayInRegisters) {
  EXPECT_EQ(describe(plan_rows(hopper, row_job({1000, {64, 0, 64}}, 64, 1))),
            "kept rows for teams of 4, 32 x 128");
  EXPECT_EQ(describe(plan_rows(hopper, row_job({10, {50257, 0, 50257}}, 50257, 1))),
            "streamed rows for teams of 512, 10 x 512");
  EXPECT_EQ(plan_rows(hopper, row_job({100'000, {1, 0, 1}}, 21, 100'000)).team, 1);
}

TEST(LayerPlans, FewQueriesGetABlockEach) {
  EXPECT_EQ(describe(plan_sweep(hopper, sweep_job(Sweep::output, 1, 4096, 128))),
            "single rows, 32 x 512");
  EXPECT_EQ(describe(plan_sweep(hopper, sweep_job(Sweep::output, 4096, 4096, 128))),
            "tiles of 64 x 128, 2048 x 128");
}

TEST(LayerPlans, AttentionFitsEveryGpu) {
  for (const Gpu& gpu : {hopper, turing}) {
    for (const Sweep sweep : {Sweep::output, Sweep::key_gradient}) {
      for (int depth = 1; depth < 1200; depth += 7) {
        const AttentionJob job = sweep_job(sweep, 1 << 20, 1 << 20, depth);
        const SweepPlan plan = plan_sweep(gpu, job);
        EXPECT_LE(plan.rows.blocks * 8 * job.others(), job.probe.scratch_bytes / 4);
        EXPECT_TRUE(plan.tiles || depth > (gpu.compute_major == 9 ? 256 : 64)) << depth;
        if (!plan.tiles) continue;
        EXPECT_LE(plan.tiles->grid.shared_bytes, std::size_t(gpu.most_shared_bytes()));
      }
    }
  }
}

TEST(LayerPlans, OnlyFewFiltersReadTheInputInPlace) {
  ConvJob job{};
  job.groups = {96, {3136, 9, 3136}};
  job.filters = {1, {}};
  job.places = {{{1, {}}, {1, {}}, {56, {56, 0, 56}}, {56, {1, 0, 1}}}, {1, 1, 1}};
  job.taps = {{{1, {}}, {1, {}}, {3, {56, 3, 0}}, {3, {1, 1, 0}}}, {1, 1, 1}};
  EXPECT_EQ(plan_depthwise(hopper, job).value().team, 1);
  job.filters.extent = 64;
  EXPECT_FALSE(plan_depthwise(hopper, job));
}

}  // namespace
}  // namespace truevec::detail::cuda
