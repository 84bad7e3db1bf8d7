#include "cli/job.hpp"

#include "cli/cumsum.hpp"
#include "cli/inputs.hpp"
#include "cli/matmul.hpp"
#include "cli/pieces.hpp"
#include "cli/reduce.hpp"
#include "cli/table.hpp"

namespace truevec::cli {
namespace {

void map(const Work& work) {
  const io::ArrayInfo& input = work.plan.input;
  const io::Tiling tiling(input.shape, input.order, work.job.piece_bytes / io::size_of(input.type));
  work.result.prepare_for(tiling.tile());
  work.prepare_inputs_for(tiling.tile());
  Pieces pieces(work, tiling.tile());
  for (std::size_t number = 0; number < tiling.size(); ++number) {
    const auto [x, y] = pieces.read(tiling[number]);
    run(work.context, detail::MapCall{work.job.command.operation.op, input.type, x.array(),
                                      y.array(), x.array()});
    work.deliver(tiling[number], x.data);
  }
}

}  // namespace

bool run(const Job& job) {
  Stats stats;
  std::vector<io::Reader> files = open_inputs(job);
  if (job.is_on_table()) return run_on_table(job, files.front(), stats);
  const Plan plan(job, files);
  stats.finished(Stats::read);
  Context context(job.backend, {.pipeline_streams = job.streams});
  stats.finished(Stats::start);
  Result result(job, plan);
  stats.finished(Stats::write);

  const Work work{job, files, plan, context, stats, result};
  if (job.command.running) {
    cumsum(work);
  } else if (job.command.matrices) {
    matmul(work);
  } else if (job.command.operation.is_reduction()) {
    reduce(work);
  } else {
    map(work);
  }

  const bool correct = result.finish();
  stats.finished(Stats::write);
  if (job.stats) stats.print(context, io::count(plan.input.shape));
  return correct;
}

}  // namespace truevec::cli
