#include <algorithm>

#include "perf/peers/peers.hpp"
#include "perf/tables/tables.hpp"

namespace truevec::perf {
namespace {

/// Times `backends`, which share one site, and the peers there.
void measure(Bench& bench, const OpsOptions& options, const Case& work,
             const std::vector<std::string>& backends, Table& table) {
  Site& site = bench.site(backends.front());
  const Problem problem = bench.pose(work, site);
  std::vector<Contender> contenders;
  bool with_cub =
      problem.operands().on_device() && options.gpu_peers && bench.objection("cub").empty();
  for (const std::string& backend : backends) {
    with_cub |= backend == "cub";
    if (backend != "cub") contenders.push_back(problem.contender(bench.context(backend)));
  }
  const std::size_t first_peer = contenders.size();
  if (with_cub) bench.enter(problem, {cub_backend}, contenders);
  if (options.gpu_peers) bench.enter(problem, {cub_direct, per_thread, cublas}, contenders);
  if (options.native_loop) bench.enter(problem, {native_loop}, contenders);

  const auto timings = bench.race(work.title(), site, contenders);
  const auto best_peer = std::min_element(timings.begin() + first_peer, timings.end(), is_faster);
  const GpuProperties* gpu = bench.gpu(backends.front());
  for (std::size_t k = 0; k < timings.size(); ++k) {
    const Timing& timing = timings[k];
    const double rate = work.bytes() / timing.seconds;
    const bool compared = k < first_peer && best_peer != timings.end();
    table.rows.push_back(
        {name(work.op), name(work.type), work.size, work.stride, offsets_text(work.offsets),
         name(work.data), timing.name, timing.microseconds(), percent(timing.noise), rate / 1e9,
         gpu ? percent(rate / gpu->peak_bandwidth) : Cell(), compared ? best_peer->name : Cell(),
         compared ? timing.seconds / best_peer->seconds : Cell(), timing.verdict()});
  }
}

}  // namespace

Table measure_ops(Bench& bench, const OpsOptions& options) {
  Table table{"Operations",
              "Times are medians, and noise is the interquartile range. GPU calls are timed by "
              "CUDA events on an emptied L2 cache; CPU calls by the wall clock, on warm caches. "
              "The ratio is our time over the fastest peer's.",
              {"op", "type", "n", "stride", "offset", "data", "backend", "time (us)", "noise (%)",
               "GB/s", "of peak (%)", "peer", "ratio", "check"}};
  const std::vector<Case> cases = options.grid.cases();
  std::vector<std::string> by_site[2];
  for (const auto& backend : bench.choose_backends(options.backends)) {
    by_site[bench.site(backend).stream() != nullptr ? 0 : 1].push_back(backend);
  }
  // Backwards, so that rising sizes allocate memory once.
  for (auto work = cases.rbegin(); work != cases.rend(); ++work) {
    Table part;
    for (const auto& backends : by_site) {
      if (backends.empty()) continue;
      bench.attempt(work->title(), [&] { measure(bench, options, *work, backends, part); });
    }
    table.rows.insert(table.rows.end(), part.rows.rbegin(), part.rows.rend());
  }
  std::reverse(table.rows.begin(), table.rows.end());
  return table;
}

std::vector<Chart> rate_charts(const Table& table) {
  std::vector<Chart> charts;
  for (const Table& part : table.split({"op", "type", "stride", "offset", "data"})) {
    const auto text = [&](const char* column) { return part.rows[0][part.column(column)].text; };
    std::string title = text("op") + ", " + text("type") + ", " + text("data") + " data";
    if (text("stride") != "1") title += ", stride " + text("stride");
    if (text("offset") != "0") title += ", offset " + text("offset");
    charts.push_back(line_chart(title, part, {"backend"}, "n", "GB/s", Scale::linear));
  }
  return charts;
}

}  // namespace truevec::perf
