#include "perf/peers/peers.hpp"
#include "perf/tables/tables.hpp"

namespace truevec::perf {
namespace {

void measure(Bench& bench, const std::vector<std::string>& backends, const Case& work,
             double condition, Table& table) {
  const Reference reference = make_ill_conditioned(work, condition);
  const auto add_row = [&](const Problem& problem, const Contender& contender) {
    const Timing timing = bench.time(work.title(), problem.site(), contender);
    table.rows.push_back({name(work.op), name(work.type), work.size, condition, timing.name,
                          problem.error_in_ulps(), timing.microseconds(), timing.verdict()});
  };
  for (const std::string& backend : backends) {
    const Problem problem(work, reference, bench.site(backend), 0);
    add_row(problem, problem.contender(bench.context(backend)));
  }
  const Problem problem(work, reference, bench.pageable(), 0);
  add_row(problem, problem.contender("plain loop", sequential_call(problem.operands()), false));
}

}  // namespace

Table measure_accuracy(Bench& bench, const AccuracyOptions& options) {
  Table table{
      "Accuracy",
      "The condition number is the sum of the terms' magnitudes over the magnitude of "
      "their sum. The error is in units in the last place of the true result. An exact "
      "backend must have none; the others must stay within ordinary rounding errors. The "
      "plain loop adds from left to right on one CPU thread.",
      {"op", "type", "n", "condition number", "backend", "error (ulps)", "time (us)", "check"}};
  const std::vector<std::string> backends = bench.choose_backends(options.backends);
  for (const Op op : {Op::sum, Op::dot}) {
    for (const Type type : {Type::f32, Type::f64}) {
      for (const double condition : {1e1, 1e4, 1e8, 1e12, 1e16, 1e24, 1e32}) {
        const Case work{op, type, options.size};
        bench.attempt(work.title(), [&] { measure(bench, backends, work, condition, table); });
      }
    }
  }
  return table;
}

}  // namespace truevec::perf
