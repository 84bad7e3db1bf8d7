#include "perf/peers/host_methods.hpp"
#include "perf/tables/tables.hpp"

namespace truevec::perf {
namespace {

struct Method {
  Contender contender;
  Cell streams = {};
};

std::vector<Method> gpu_methods(HostMethods& gpu, const Problem& problem,
                                const std::vector<int>& stream_counts, bool pinned) {
  std::vector<Method> methods;
  if constexpr (built_with_cuda) {
    methods.push_back({gpu.library(problem, 0)});
    for (const int count : stream_counts) methods.push_back({gpu.library(problem, count), count});
    if (problem.operands().op != Op::add) return methods;
    for (const int count : stream_counts) methods.push_back({gpu.textbook(problem, count), count});
    if (pinned) methods.push_back({gpu.direct(problem)});
    methods.push_back({gpu.bare_link(problem)});
  }
  return methods;
}

void measure(Bench& bench, HostMethods* gpu, const std::vector<int>& stream_counts,
             const Case& work, bool pinned, Table& table) {
  const Problem problem = bench.pose(work, pinned ? bench.pinned() : bench.pageable());
  std::vector<Method> methods;
  if (gpu != nullptr) methods = gpu_methods(*gpu, problem, stream_counts, pinned);
  std::vector<Contender> contenders;
  contenders.reserve(methods.size());
  for (const Method& method : methods) contenders.push_back(method.contender);

  // The CPU runs apart: it would leave the arrays in its caches, which slows the next transfer.
  const std::string memory = pinned ? "pinned" : "pageable";
  const std::string what = memory + " " + work.title();
  std::vector<Timing> timings;
  if (!contenders.empty()) timings = bench.race(what, problem.site(), contenders);
  timings.push_back(bench.time(what, problem.site(), problem.contender(bench.context("cpu"))));

  for (std::size_t k = 0; k < timings.size(); ++k) {
    const Timing& timing = timings[k];
    table.rows.push_back({name(work.op), work.size, memory, timing.name,
                          k < methods.size() ? methods[k].streams : Cell(), timing.microseconds(),
                          percent(timing.noise), work.bytes() / timing.seconds / 1e9,
                          timing.seconds / timings[0].seconds, timing.verdict()});
  }
}

}  // namespace

Table measure_pipeline(Bench& bench, const PipelineOptions& options) {
  Table table{"Arrays in host memory",
              "Times are medians by the wall clock, until the result is in host memory; the ratio "
              "is to the first method of the same arrays. The textbook pipeline copies up, adds "
              "and copies down one segment on each stream. The direct kernel works on pinned "
              "memory itself. The bare link copies the inputs up while a result comes down.",
              {"op", "n", "memory", "method", "streams", "time (us)", "noise (%)", "GB/s", "ratio",
               "check"}};
  const std::string objection = bench.objection(options.backend);
  const bool has_gpu = bench.gpu(options.backend) != nullptr;
  if (!has_gpu) {
    table.note = "Only the CPU was measured: " +
                 (objection.empty() ? options.backend + " uses no GPU" : objection) + ".";
  }
  HostMethods gpu(bench, options.backend);
  for (const std::size_t size : options.sizes) {
    for (const TimedOp op : options.ops) {
      for (const bool pinned : {true, false}) {
        if (pinned && !has_gpu) continue;
        const Case work{op, Type::f32, size};
        bench.attempt(work.title(), [&] {
          measure(bench, has_gpu ? &gpu : nullptr, options.streams, work, pinned, table);
        });
      }
    }
  }
  return table;
}

}  // namespace truevec::perf
