#include "perf/report/parts.hpp"
#include "truevec/elementwise.hpp"

namespace truevec::perf {
namespace {

constexpr std::size_t dataset_sizes[] = {16, 64, 93, 112, 1120, 9921, 14000, 25365, 48000, 96000};

struct Step {
  Timing timing;
  Transfers moved;
};

/// Copies up, adds and copies down, timing each by itself.
std::vector<Step> time_gpu_steps(Lab& lab, const Case& work, const Problem& host) {
  Context& context = lab.bench.context(lab.backend);
  const Problem device = lab.bench.pose(work, lab.bench.device());
  const Operands& here = host.operands();
  const Operands& there = device.operands();
  const auto on_host = [&](const void* array) {
    return View<float>(static_cast<float*>(const_cast<void*>(array)), work.size);
  };
  const auto on_device = [&](const void* array) {
    return View<float>(on_host(array).data(), work.size, 1, context.memory());
  };
  const auto time = [&](const Contender& contender, Site& clock) {
    const Transfers before = context.transfers();
    clock.seconds(contender.run);
    const Transfers after = context.transfers();
    return Step{lab.bench.time(work.title(), clock, contender),
                {after.to_device - before.to_device, after.to_host - before.to_host}};
  };

  const Contender kernel = device.contender(context, "kernel");
  const Step added = time(kernel, device.site());

  // The sum is on the device now, and equals x + y there only if both arrive whole.
  const Call copy_up = [&] {
    copy(context, on_host(here.x), on_device(there.x));
    copy(context, on_host(here.y), on_device(there.y));
  };
  const Call spoil_inputs = [&] {
    for (const void* array : {there.x, there.y}) fill(context, 99, on_device(array));
    context.synchronize();
  };
  const Step up = time({"copy up", copy_up, spoil_inputs, kernel.check}, host.site());
  const Call copy_down = [&] { copy(context, on_device(there.out), on_host(here.out)); };
  return {up, added, time(host.contender("copy down", copy_down, true), host.site())};
}

}  // namespace

void vector_add_part(Lab& lab, Section& section) {
  section.paragraphs.emplace_back(
      "Adding two vectors of n floats takes n additions, 2n reads of global memory and n writes. "
      "These are the sizes of the lab's ten datasets. The copies are from and to pageable memory.");
  const bool has_gpu = lab.has_gpu_for("the kernel and copy times, and the bytes moved", section);
  Table table{"Vector add",
              "Times are medians: the kernel's by CUDA events, the others by the wall clock. The "
              "bytes are those that the context counted.",
              {"set", "n", "operations", "global reads", "global writes", "CPU (us)"}};
  if (has_gpu) {
    table.columns.insert(table.columns.end(), {"copy up (us)", "kernel (us)", "copy down (us)",
                                               "bytes up", "bytes down"});
  }
  table.columns.emplace_back("check");

  Table times{"", "", {"step", "n", "time (us)"}};
  for (const std::size_t n : dataset_sizes) {
    if (n > lab.max_size) break;
    const Case work{Op::add, Type::f32, n};
    const Problem host = lab.bench.pose(work, lab.bench.pageable());
    const Contender cpu = host.contender(lab.bench.context("cpu"), "whole add on the CPU");
    std::vector<Step> steps{{lab.bench.time(work.title(), host.site(), cpu), {}}};
    if (has_gpu) {
      for (const Step& step : time_gpu_steps(lab, work, host)) steps.push_back(step);
    }

    std::vector<Cell> row{table.rows.size(), n, n, 2 * n, n};
    const char* verdict = "ok";
    for (const auto& [timing, moved] : steps) {
      row.emplace_back(timing.microseconds());
      times.rows.push_back({timing.name, n, timing.microseconds()});
      if (!timing.wrong.empty()) verdict = timing.verdict();
    }
    if (has_gpu) row.insert(row.end(), {steps[1].moved.to_device, steps[3].moved.to_host});
    row.emplace_back(verdict);
    table.rows.push_back(row);
  }
  section.tables.push_back(table);
  section.charts.push_back(
      line_chart("Where the time goes", times, {"step"}, "n", "time (us)", Scale::log));
}

}  // namespace truevec::perf
