#include "cli/stats.hpp"

#include <cinttypes>
#include <cstdio>
#include <utility>

namespace truevec::cli {

void Stats::finished(Stage stage) {
  const auto now = std::chrono::steady_clock::now();
  spent_[stage] += now - std::exchange(last_, now);
}

void Stats::print(const Context& context, std::size_t elements) const {
  constexpr std::array<const char*, stages> names{"start:", "read:", "compute:", "write:"};
  std::fprintf(stderr, "backend:   %s\nelements:  %zu\n", context.backend().c_str(), elements);
  double total = 0;
  for (std::size_t stage = 0; stage < stages; ++stage) {
    std::fprintf(stderr, "%-10s %.3f ms\n", names[stage], spent_[stage].count());
    total += spent_[stage].count();
  }
  const Transfers moved = context.transfers();
  std::fprintf(stderr,
               "total:     %.3f ms\nto device: %" PRIu64 " bytes\nto host:   %" PRIu64 " bytes\n",
               total, moved.to_device, moved.to_host);
}

}  // namespace truevec::cli
