#include "perf/report/parts.hpp"

namespace truevec::perf {
namespace {

constexpr unsigned threads = 128;
constexpr unsigned lab_blocks = 60;
constexpr std::size_t lab_values_per_thread = 60'000;

std::string faster_of(const Timing& a, const Timing& b) {
  const auto [fast, slow] = std::minmax(a, b, is_faster);
  return "the " + fast.name + " layout is faster: " + Cell(fast.seconds * 1e3).text +
         " ms against " + Cell(slow.seconds * 1e3).text + " ms.";
}

void sweep_grid(Lab& lab, Section& section) {
  const Case work{Op::add, Type::f32, lab.size(lab_blocks * threads * lab_values_per_thread)};
  const Problem problem = lab.bench.pose(work, lab.bench.device());
  Table& table = section.tables.emplace_back(Table{
      "Grid size",
      "Every block has 128 threads. GB/s counts 12 bytes for each element, and GFLOP/s one "
      "addition.",
      {"kernel", "blocks", "values per thread", "n", "time (ms)", "GB/s", "GFLOP/s", "check"}});
  const auto add_row = [&](const Timing& timing, const Cell& blocks, const Cell& values) {
    table.rows.push_back({timing.name, blocks, values, work.size, timing.seconds * 1e3,
                          work.bytes() / timing.seconds / 1e9, work.size / timing.seconds / 1e9,
                          timing.verdict()});
  };
  const auto race_kernels = [&](unsigned blocks) {
    const Operands& a = problem.operands();
    auto timings = lab.bench.race(
        "add on " + std::to_string(blocks) + " blocks", problem.site(),
        {problem.contender("consecutive", lab.gpu->add_consecutive(a, {blocks, threads}), true),
         problem.contender("interleaved", lab.gpu->add_interleaved(a, {blocks, threads}), true)});
    const std::size_t all_threads = std::size_t{blocks} * threads;
    for (const Timing& timing : timings) {
      add_row(timing, blocks, (work.size + all_threads - 1) / all_threads);
    }
    return timings;
  };

  const Timing ours = lab.bench.time(work.title(), problem.site(),
                                     problem.contender(lab.bench.context(lab.backend), "truevec"));
  const std::vector<Timing> lab_grid = race_kernels(lab_blocks);
  add_row(ours, {}, {});
  section.paragraphs.push_back("With " + std::to_string(work.size) +
                               " elements on the lab's 60 blocks, " +
                               faster_of(lab_grid[0], lab_grid[1]) + " truevec's add takes " +
                               Cell(ours.seconds * 1e3).text + " ms.");
  section.charts.push_back(bar_chart("The lab's 60 blocks of 128 threads", table, {"kernel"},
                                     "time (ms)", Scale::linear));

  std::string widest_gap;
  double widest_ratio = 0;
  for (const unsigned blocks : {240U, 960U, 3600U, 14'400U, 60'000U, 360'000U, 3'600'000U}) {
    if (std::size_t{blocks} * threads > work.size) break;
    const std::vector<Timing> pair = race_kernels(blocks);
    const double ratio = pair[0].seconds / pair[1].seconds;
    if (std::max(ratio, 1 / ratio) <= widest_ratio) continue;
    widest_ratio = std::max(ratio, 1 / ratio);
    widest_gap = "Of the larger grids, the gap is widest on " + std::to_string(blocks) +
                 " blocks, where " + faster_of(pair[0], pair[1]);
  }
  if (!widest_gap.empty()) section.paragraphs.push_back(widest_gap);
  section.charts.push_back(line_chart("The same add on larger grids", table, {"kernel"}, "blocks",
                                      "time (ms)", Scale::log));
}

void sweep_stride(Lab& lab, const std::string& backend, std::size_t span, Table& table) {
  for (std::ptrdiff_t stride = 1; stride <= 1024 && span / stride > 0; stride *= 2) {
    const Case work{Op::add, Type::f32, span / stride, stride};
    const Problem problem = lab.bench.pose(work, lab.bench.site(backend));
    const Timing timing =
        lab.bench.time(work.title(), problem.site(), problem.contender(lab.bench.context(backend)));
    table.rows.push_back({backend, stride, work.size, timing.microseconds(),
                          work.bytes() / timing.seconds / 1e9, timing.verdict()});
  }
}

}  // namespace

void coalescing_part(Lab& lab, Section& section) {
  section.paragraphs.emplace_back(
      "When the threads of a warp read neighbouring elements (interleaved), their loads merge into "
      "a few memory transactions. When each thread has a run of its own (consecutive), every load "
      "is a transaction. That can decide the time once there are enough threads to keep memory "
      "busy. A stride wastes transactions in the same way, and on a CPU it wastes cache lines.");
  const bool has_gpu = lab.has_gpu_for("the two layouts, and the strides on a GPU", section);
  if (has_gpu) {
    // A small GPU has no room for the lab's 5.5 GB, but can still do the strides.
    const std::string error =
        lab.bench.attempt("the grid sweep", [&] { sweep_grid(lab, section); });
    if (!error.empty()) section.gaps.push_back("The grid sweep failed: " + error + ".");
  }

  Table& table = section.tables.emplace_back(
      Table{"Stride",
            "truevec's add of every so many elements of the same arrays. Useful GB/s counts only "
            "the elements that are added.",
            {"backend", "stride (elements)", "n", "time (us)", "useful GB/s", "check"}});
  if (has_gpu) sweep_stride(lab, lab.backend, lab.size(1 << 28), table);
  sweep_stride(lab, "cpu", lab.size(1 << 25), table);
  section.charts.push_back(line_chart("Add with a stride", table, {"backend"}, "stride (elements)",
                                      "useful GB/s", Scale::log));
}

}  // namespace truevec::perf
