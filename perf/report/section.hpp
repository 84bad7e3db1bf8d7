#pragma once

#include "perf/chart.hpp"
#include "perf/table.hpp"

namespace truevec::perf {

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
