#include "perf/report/recurrence.hpp"

#include <vector>

namespace truevec::perf {
namespace {

constexpr auto on_all_threads = [](std::size_t count, auto step) {
#pragma omp parallel for firstprivate(step)
  for (std::size_t k = 0; k < count; ++k) step(k);
};

}  // namespace

Call cpu_stencil(const Operands& operands, bool all_threads) {
  const Stencil stencil{WordArrays(operands)};
  if (all_threads) return [stencil] { on_all_threads(stencil.a.size, stencil); };
  return [stencil] {
    for (std::size_t n = 0; n < stencil.a.size; ++n) stencil(n);
  };
}

Call cpu_recurrence_on_one_thread(const Operands& operands) {
  return [a = WordArrays(operands)] { run_recurrence(a.x, a.y, a.size, {}); };
}

Call cpu_recurrence_as_scan(const Operands& operands) {
  constexpr std::size_t chunk = 1 << 14;
  std::vector<State> scratch(2 * (operands.size / chunk));
  return [a = WordArrays(operands), scratch]() mutable {
    scan_recurrence(a, chunk, scratch.data(), on_all_threads);
  };
}

}  // namespace truevec::perf
