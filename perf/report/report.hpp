#pragma once

#include <limits>

#include "perf/harness/bench.hpp"
#include "perf/output/chart.hpp"

namespace truevec::perf {

struct ReportOptions {
  std::string directory;
  /// No array is longer.
  std::size_t max_size = std::numeric_limits<std::size_t>::max();
};

/// Measures what the CUDA labs ask for, and writes it into the directory. A part that fails says so
/// there and in `bench`, and the others carry on.
void write_report(Bench& bench, const ReportOptions& options);

/// One numbered part of the report.
struct Section {
  std::string title;
  std::vector<std::string> paragraphs = {};
  /// What could not be measured, and why.
  std::vector<std::string> gaps = {};
  std::vector<Chart> charts = {};
  std::vector<Table> tables = {};
};

/// Writes report.html, report.md, and a CSV file for each table. `failures` head the report.
void write_pages(const std::string& directory, const std::vector<Section>& sections,
                 const std::vector<std::string>& failures);

}  // namespace truevec::perf
