#include "perf/peers/peers.hpp"
#include "perf/report/parts.hpp"
#include "truevec/reductions.hpp"

namespace truevec::perf {

void distance_part(Lab& lab, Section& section) {
  section.paragraphs.emplace_back(
      "The square root of the sum of (x[i] - y[i])^2, in float. The GPU first only squares the "
      "differences, which the host then fetches and adds; next it adds them too, as a tree in each "
      "block's shared memory and then across blocks. A tree is also more accurate than a running "
      "total. truevec returns the true value, rounded once.");
  Table& table = section.tables.emplace_back(
      Table{"Euclidean distance",
            "Wall-clock times, after a warm-up, from inputs that are already in place to a result "
            "on the host. The launch is blocks x threads. The error is in units in the last place "
            "of the exactly rounded result.",
            {"method", "launch", "n", "run 1 (us)", "run 2 (us)", "run 3 (us)", "mean (us)",
             "error (ulps)", "check"}});

  // Every method leaves its result in the host's problem, which checks it.
  const Case work{Op::distance, Type::f32, lab.size(1 << 20)};
  const Problem host = lab.bench.pose(work, lab.bench.pageable());
  const auto add_row = [&](const std::string& method, const std::string& launch, const Call& run,
                           bool exact) {
    // Three runs cannot outvote a slow start, as when threads wake up on one core.
    for (double warm = 0; warm < 0.3;) warm += wall_seconds(run);
    const Timing timing = race(wall_seconds, {host.contender(method, run, exact)}, 3)[0];
    if (!timing.wrong.empty()) lab.bench.record_wrong("distance, " + method, timing.wrong);
    const std::vector<double>& runs = timing.samples;
    table.rows.push_back({method, launch, work.size, runs[0] * 1e6, runs[1] * 1e6, runs[2] * 1e6,
                          (runs[0] + runs[1] + runs[2]) / 3 * 1e6, host.error_in_ulps(),
                          timing.verdict()});
  };

  add_row("sequential", "", sequential_call(host.operands()), false);
  add_row("truevec on the CPU", "", library_call(lab.bench.context("cpu"), host.operands()), true);
  if (lab.has_gpu_for("the GPU's times", section)) {
    const Problem device = lab.bench.pose(work, lab.bench.device());
    Operands mixed = device.operands();
    mixed.out = host.operands().out;
    const Launch launches[] = {{60, 128}, {static_cast<unsigned>((work.size + 255) / 256), 256}};
    for (const Launch launch : launches) {
      add_row("sum on the host", launch.text(), lab.gpu->distance_summed_on_host(mixed, launch),
              false);
    }
    for (const Launch launch : launches) {
      add_row("sum on the GPU", launch.text(), lab.gpu->distance_summed_on_gpu(mixed, launch),
              false);
    }
    Context& context = lab.bench.context(lab.backend);
    const View<const float> x(static_cast<const float*>(mixed.x), work.size, 1, context.memory());
    const View<const float> y(static_cast<const float*>(mixed.y), work.size, 1, context.memory());
    const Call exact = [&] { *static_cast<float*>(mixed.out) = distance(context, x, y); };
    add_row("truevec on the GPU", "", exact, true);
  }
  section.charts = {bar_chart("Time for " + size_text(work.size) + " elements", table,
                              {"method", "launch"}, "mean (us)", Scale::log),
                    bar_chart("Error", table, {"method", "launch"}, "error (ulps)", Scale::linear)};
}

}  // namespace truevec::perf
