#include "perf/race.hpp"

#include <algorithm>

namespace truevec::perf {
namespace {

int repeats_for(double seconds) {
  if (seconds > 100e-3) return 3;
  if (seconds > 20e-3) return 5;
  if (seconds > 3e-3) return 11;
  // A GPU sample costs about 100 us more than the call, for emptying the cache.
  return std::max(21, static_cast<int>(15e-3 / (seconds + 100e-6))) | 1;
}

/// One timed run, from a spoiled output to a checked one.
double checked_run(const Clock& clock, const Contender& contender, std::string& wrong) {
  int runs = 0;
  contender.poison();
  const double seconds = clock([&] { ++runs, contender.run(); });
  if (runs > 1) {  // The clock took the sample again, which changes the result of work in place.
    contender.poison();
    contender.run();
  }
  wrong = contender.check();
  return seconds;
}

}  // namespace

std::vector<Timing> race(const Clock& clock, const std::vector<Contender>& contenders,
                         int repeats) {
  const std::size_t count = contenders.size();
  std::vector<Timing> timings(count);

  contenders.front().poison();  // Work in place reads its output.
  for (const Contender& contender : contenders) clock(contender.run);

  double total = 0;
  for (int round = 0; repeats == 0 || round < repeats; ++round) {
    const bool last = round + 1 == repeats;
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t k = round % 2 == 0 ? turn : count - 1 - turn;
      total += timings[k].samples.emplace_back(
          last ? checked_run(clock, contenders[k], timings[k].wrong) : clock(contenders[k].run));
    }
    if (repeats == 0) repeats = repeats_for(total / count);
  }

  for (std::size_t k = 0; k < count; ++k) {
    std::vector<double> sorted = timings[k].samples;
    std::sort(sorted.begin(), sorted.end());
    const std::size_t n = sorted.size();
    timings[k].name = contenders[k].name;
    timings[k].seconds = (sorted[(n - 1) / 2] + sorted[n / 2]) / 2;
    timings[k].noise = (sorted[n - 1 - n / 4] - sorted[n / 4]) / timings[k].seconds;
  }
  return timings;
}

}  // namespace truevec::perf
