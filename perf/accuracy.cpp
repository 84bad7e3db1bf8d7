#include "perf/accuracy.hpp"

#include <cmath>

#include "perf/sequential.hpp"

namespace truevec::perf {
namespace {

/// Terms that cancel in pairs, and one more that is the result. So the right result is known by
/// construction, and owes nothing to the library.
template <class T>
Reference ill_conditioned(const Case& work, double condition) {
  Reference reference;
  reference.x = {.data = Data::wide,
                 .size = work.size,
                 .lowest_exponent = -std::ilogb(condition) / 2,
                 .highest_exponent = 0,
                 .cancels = true,
                 .head_size = 1};
  reference.y = reference.x;
  reference.y.operand = 1;
  reference.y.head[0] = 1;

  double magnitudes = 0;
#pragma omp parallel for reduction(+ : magnitudes)
  for (std::size_t i = 1; i < work.size; ++i) {
    const double x = reference.x.at<T>(i);
    magnitudes += std::abs(work.op == Op::dot ? x * reference.y.at<T>(i) : x);
  }
  const auto result = static_cast<T>(magnitudes / (condition - 1));
  reference.x.head[0] = result;
  reference.bits = to_bits(result);
  reference.tolerance = ordinary_tolerance(work, reference);
  return reference;
}

void measure(Bench& bench, const std::vector<std::string>& backends, const Case& work,
             double condition, Table& table) {
  const Reference reference = work.type == Type::f32 ? ill_conditioned<float>(work, condition)
                                                     : ill_conditioned<double>(work, condition);
  const auto add_row = [&](const Problem& problem, const Contender& contender) {
    const Timing timing = bench.race(work.title(), problem.site(), {contender})[0];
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
