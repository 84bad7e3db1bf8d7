#include "perf/harness/race.hpp"

#include <algorithm>
#include <cmath>

namespace truevec::perf {
namespace {

int repeats_for(double seconds) {
  if (seconds > 100e-3) return 3;
  if (seconds > 20e-3) return 5;
  if (seconds > 3e-3) return 11;
  // A GPU sample costs about 100 us more than the call, for emptying the cache.
  return std::max(21, static_cast<int>(15e-3 / (seconds + 100e-6))) | 1;
}

/// Sets the median and the noise from the samples.
void summarise(Timing& timing) {
  std::vector<double> sorted = timing.samples;
  std::sort(sorted.begin(), sorted.end());
  const std::size_t n = sorted.size();
  timing.seconds = (sorted[(n - 1) / 2] + sorted[n / 2]) / 2;
  timing.noise = (sorted[n - 1 - n / 4] - sorted[n / 4]) / timing.seconds;
}

/// Whether the median's standard error, which is about noise / sqrt(n), is above 1%.
bool is_uncertain(Timing timing) {
  summarise(timing);
  return timing.noise > 0.01 * std::sqrt(timing.samples.size());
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

  const bool automatic = repeats == 0;
  double total = 0;
  for (int round = 0; repeats == 0 || round < repeats; ++round) {
    const bool last = round + 1 == repeats;
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t k = round % 2 == 0 ? turn : count - 1 - turn;
      total += timings[k].samples.emplace_back(
          last ? checked_run(clock, contenders[k], timings[k].wrong) : clock(contenders[k].run));
    }
    if (repeats == 0) repeats = repeats_for(total / count);
    if (automatic && round + 2 == repeats && repeats < 1000 && total < 1.5 &&
        std::any_of(timings.begin(), timings.end(), is_uncertain)) {
      repeats = 2 * repeats + 1;
    }
  }

  for (std::size_t k = 0; k < count; ++k) {
    timings[k].name = contenders[k].name;
    summarise(timings[k]);
  }
  return timings;
}

}  // namespace truevec::perf
