#pragma once

#include <limits>

#include "perf/bench.hpp"

namespace truevec::perf {

struct ReportOptions {
  std::string directory;
  /// No array is longer.
  std::size_t max_size = std::numeric_limits<std::size_t>::max();
};

/// Measures what the CUDA labs ask for, and writes it into the directory. A part that fails says so
/// there and in `bench`, and the others carry on.
void write_report(Bench& bench, const ReportOptions& options);

}  // namespace truevec::perf
