#pragma once

#include <functional>
#include <string>
#include <vector>

#include "perf/harness/operation.hpp"

namespace truevec::perf {

/// One way to do a piece of work.
struct Contender {
  std::string name;
  Call run;
  /// Spoils the output, so that a run which writes nothing cannot pass.
  Call poison;
  /// What is wrong with the output; empty if it is right.
  std::function<std::string()> check;
};

struct Timing {
  std::string name;
  /// The median.
  double seconds = 0;
  /// The interquartile range over the median.
  double noise = 0;
  /// What was wrong with the result; empty if it was right.
  std::string wrong;
  /// Every timed run, in seconds.
  std::vector<double> samples;

  [[nodiscard]] double microseconds() const { return seconds * 1e6; }
  [[nodiscard]] const char* verdict() const { return wrong.empty() ? "ok" : "WRONG"; }
};

inline bool is_faster(const Timing& a, const Timing& b) { return a.seconds < b.seconds; }

/// Says how many seconds one run of a call takes.
using Clock = std::function<double(const Call&)>;

/// Warms the contenders up, then times them in turn, so that drift touches all alike. The last
/// timed run of each is poisoned and checked. With `repeats` 0, short or noisy work is repeated
/// more.
std::vector<Timing> race(const Clock& clock, const std::vector<Contender>& contenders, int repeats);

}  // namespace truevec::perf
