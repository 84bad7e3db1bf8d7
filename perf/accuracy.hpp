#pragma once

#include "perf/bench.hpp"
#include "perf/table.hpp"

namespace truevec::perf {

struct AccuracyOptions {
  /// Empty for all that are usable.
  std::vector<std::string> backends = {};
  std::size_t size = 1 << 22;
};

/// The error and the time of sum and dot, in float and double, as their terms cancel more and more.
Table measure_accuracy(Bench& bench, const AccuracyOptions& options);

}  // namespace truevec::perf
