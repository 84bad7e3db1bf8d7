// Times sums of terms that the user's code computes, beside the plain loops that they replace. It
// is compiled as a user's program is, for the build machine's processor.

#include <iostream>

#include "perf/arguments.hpp"
#include "perf/terms/terms.hpp"

namespace truevec::perf {
namespace {

template <class T>
void measure_host_terms(Bench& bench, std::size_t size, Table& table) {
  Context& cpu = bench.context("cpu");
  const Bodies<T> bodies(cpu, size);
  const T* m = bodies.mass.data();
  const T* v = bodies.speed.data();
  T total = 0;
  const auto result = [&](bool spoil) { return spoil ? total = NAN : total; };

  // Few enough to stay in the caches, where memory hides nothing.
  const std::size_t few = std::min<std::size_t>(size, 1 << 16);
  const auto accumulated = [&] {
    Accumulator<T> all;
    for (std::size_t i = 0; i < few; ++i) all += v[i];
    total = all.value();
  };
  const auto scalar = [&] {
    T all = 0;
    for (std::size_t i = 0; i < few; ++i) all += v[i];
    total = all;
  };
  compare(bench, wall_seconds, "acc += x", detail::type_of<T>, accumulated, "a scalar loop", scalar,
          sum(cpu, View(v, few)), result, table);

  const auto term = [=](std::size_t i) { return T{0.5} * m[i] * v[i] * v[i]; };
  const auto threaded = [&] {
    T all = 0;
#pragma omp parallel for reduction(+ : all)
    for (std::size_t i = 0; i < size; ++i) all += term(i);
    total = all;
  };
  compare(
      bench, wall_seconds, "transform_sum, cpu", detail::type_of<T>,
      [&] { total = transform_sum(cpu, size, term); }, "OpenMP", threaded, bodies.energy, result,
      table);
}

}  // namespace
}  // namespace truevec::perf

int main(int argc, char** argv) try {
  namespace perf = truevec::perf;
  if (argc != 2) throw std::invalid_argument("give one argument: how many terms, such as 2^26");
  const std::size_t size = perf::parse_sizes({argv[1]}).front();
  perf::Bench bench;
  perf::Table table{"Sums of " + std::to_string(size) + " computed terms",
                    "Medians. `acc += x` takes at most 65,536.",
                    {"work", "type", "truevec (us)", "peer", "peer (us)", "ratio", "check"}};
  perf::measure_host_terms<float>(bench, size, table);
  perf::measure_host_terms<double>(bench, size, table);
#ifdef TRUEVEC_PERF_DEVICE_TERMS
  if (bench.objection("cuda").empty()) perf::measure_device_terms(bench, size, table);
#endif
  std::cout << to_markdown(table);
  return bench.exit_status();
} catch (const std::exception& error) {
  std::cerr << "truevec-perf-terms: " << error.what() << '\n';
  return 2;
}
