#pragma once

// Signs that a table of valid numbers means something other than what was read.

#include <cstddef>

#include "io/text.hpp"
#include "io/text/cursor.hpp"
#include "io/text/report.hpp"

namespace truevec::io::text {

/// A table without a count line, once it has been read.
struct Table {
  Format format;
  /// The heading that may name the columns, if there is one.
  Place names;
  /// At the first row.
  Cursor start;
  std::size_t rows;
  std::size_t columns;
};

/// Throws where another reading is likely, and adds a note where one is possible.
void raise_doubts(const Table& table, const TextOptions& options, Report& report);

}  // namespace truevec::io::text
