// A dense matrix product (GEMM), panel by panel. A large one is scaled to whole numbers, whose
// residues are multiplied on the INT8 tensor cores: survey, pack, main loop, join. A narrow or
// small one, and whatever residues leave in doubt, goes to direct tiles that read the factors in
// place. What those leave is redone with wide sums.

#include "backends/cuda/kernels.hpp"
#include "backends/cuda/matmul/residue_job.cuh"
#include "backends/cuda/reduce/counters.cuh"
#include "backends/cuda/reduce/redo.cuh"
#include "core/transfer/blocks.hpp"

namespace truevec::detail::cuda {
namespace {

ResidueJob prepare_residues(Arena& arena, const MatmulJob& panel, const ResiduePlan& plan,
                            const DirectPlan& direct) {
  const std::int64_t lines = panel.first_line(panel.batches, 0);
  const std::int64_t plane = ResiduePlan::plane_bytes(panel);
  const std::int64_t tiles = direct.tiles(panel);
  ResidueJob job{};
  job.plan = plan;
  job.direct = direct;
  job.doubts = {arena.take<int>(1),          arena.take<unsigned>(plane / 32),
                arena.take<unsigned>(tiles), arena.take<unsigned>(2),
                arena.take<unsigned>(tiles), plan.most_retries};
  job.lines = arena.take<Line>(lines);
  job.scaled = arena.take<ScaledLine>(lines);
  job.stats = arena.take<LineStats<double>>(plan.survey_parts > 1 ? lines * plan.survey_parts : 0);
  for (const int side : {0, 1}) {
    job.bricks[side] = arena.take<Brick>(plan.most_moduli * panel.batches *
                                         ResiduePlan::strips(panel, side) * plan.chunk_steps);
  }
  job.sums = arena.take<std::uint8_t>(plan.most_moduli * plane);
  return job;
}

void launch_residues(const Launch& launch, const MatmulJob& panel, ResidueJob job) {
  launch_survey(launch, panel, job);
  const auto steps = static_cast<int>(divide_up(panel.terms, Brick::side));
  for (; job.first_step < steps; job.first_step += job.steps) {
    job.steps = std::min(job.plan.chunk_steps, steps - job.first_step);
    launch_packing(launch, panel, job);
    (job.plan.on_wgmma ? launch_wgmma : launch_mma)(launch, panel, job);
  }
  launch_join(launch, panel, job);
}

}  // namespace

void launch_matmul(const Launch& launch, const MatmulJob& product) {
  if (product.is_sparse()) return launch_reduce(launch, product.as_reduction());
  const MatmulPlan plan = plan_matmul(launch, product);
  MatmulJob panel = plan.panel;
  const auto for_each_panel = [&](const auto& work) {
    for_each_block(axes_of(product.job.outer), axes_of(plan.panel.job.outer),
                   [&](const AxisList& axes, Offsets start) {
                     panel = product.block(axes, start);
                     work();
                   });
  };
  if (!plan.direct) return for_each_panel([&] { launch_reduce(launch, panel.as_reduction()); });

  const DirectPlan& direct = *plan.direct;
  Arena arena(*launch.workspace, launch.stream);
  const Redo redo(launch, arena, panel.job, product.terms > most_retried_terms ? 256 : 0);
  std::optional<ResidueJob> residues;
  if (plan.residues) residues = prepare_residues(arena, panel, *plan.residues, direct);
  const std::int64_t parts = direct.parts > 1 ? direct.tiles(panel) * direct.parts : 0;
  const DirectJob job{direct, residues ? residues->doubts : Doubts{},
                      arena.take<std::byte>(parts * direct.part_bytes),
                      Counters::of(launch)->arrived, redo.doubts()};
  for_each_panel([&] {
    if (residues) launch_residues(launch, panel, *residues);
    launch_direct(launch, panel, job);
    if (residues) launch_retries(launch, panel, job);
    redo.launch({}, launch.multiprocessors + panel.job.outputs() * panel.terms / (1 << 22));
  });
}

}  // namespace truevec::detail::cuda
