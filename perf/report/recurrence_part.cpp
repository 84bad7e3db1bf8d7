#include "perf/report/parts.hpp"
#include "perf/report/recurrence.hpp"

namespace truevec::perf {
namespace {

/// Tests each output against its defining equation.
std::string check_equation(const Problem& problem, bool recurrence) {
  const std::size_t size = problem.operands().size;
  // Zeros stand before and after the elements.
  std::vector<Word> padded_x(size + 2);
  std::vector<Word> padded_y(size + 2);
  Word* x = padded_x.data() + 1;
  Word* y = padded_y.data() + 2;
  problem.site().copy_bytes(x, problem.operands().x, size * sizeof(Word));
  problem.site().copy_bytes(y, problem.operands().out, size * sizeof(Word));
  for (std::ptrdiff_t n = 0; n < static_cast<std::ptrdiff_t>(size); ++n) {
    const Word others = recurrence ? y[n - 2] + y[n - 1] : x[n - 1] + x[n + 1];
    if (y[n] != others + x[n]) return "element " + std::to_string(n) + " breaks the equation";
  }
  return {};
}

}  // namespace

void recurrence_part(Lab& lab, Section& section) {
  section.paragraphs.emplace_back(
      "The stencil y[n] = x[n-1] + x[n] + x[n+1] reads only inputs, so every output can have its "
      "own thread. The recurrence y[n] = y[n-2] + y[n-1] + x[n] needs the two outputs before, so "
      "as written it runs on one thread. It is linear, though: chunks can each start from zero, "
      "and a scan then carries their final states forward, at the price of reading x twice. The "
      "integers wrap at 32 bits, so every method must give the same result.");
  Table& table = section.tables.emplace_back(
      Table{"Stencil and recurrence",
            "Each output is checked against its equation.",
            {"computation", "where", "method", "n", "time (us)", "noise (%)", "check"}});

  // A copy has the same arrays, and its poison suits too.
  const Case work{Op::copy, Type::i32, lab.size(1 << 22)};
  const auto add_row = [&](const Problem& problem, const std::string& computation,
                           const std::string& method, const Call& run) {
    Contender contender = problem.contender(method, run, true);
    contender.check = [&] { return check_equation(problem, computation == "recurrence"); };
    const Timing timing = lab.bench.time(computation, problem.site(), contender);
    table.rows.push_back({computation, problem.operands().on_device() ? "GPU" : "CPU", method,
                          work.size, timing.microseconds(), percent(timing.noise),
                          timing.verdict()});
  };

  const Problem host = lab.bench.pose(work, lab.bench.pageable());
  add_row(host, "stencil", "one thread", cpu_stencil(host.operands(), false));
  add_row(host, "stencil", "all threads", cpu_stencil(host.operands(), true));
  add_row(host, "recurrence", "one thread", cpu_recurrence_on_one_thread(host.operands()));
  add_row(host, "recurrence", "scan", cpu_recurrence_as_scan(host.operands()));
  if (lab.has_gpu_for("the GPU's times", section)) {
    const Problem device = lab.bench.pose(work, lab.bench.device());
    add_row(device, "stencil", "all threads", lab.gpu->stencil(device.operands()));
    add_row(device, "recurrence", "one thread",
            lab.gpu->recurrence_on_one_thread(device.operands()));
    add_row(device, "recurrence", "scan", lab.gpu->recurrence_as_scan(device.operands()));
  }
  section.charts.push_back(bar_chart("Time for " + size_text(work.size) + " elements", table,
                                     {"where", "computation", "method"}, "time (us)", Scale::log));
}

}  // namespace truevec::perf
