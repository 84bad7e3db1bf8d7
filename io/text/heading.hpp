#pragma once

// The one rule for what a heading is: a line above the first number, unless it could be a row,
// which takes having no name in it and being as wide as the table.

#include "io/format.hpp"
#include "io/text/cursor.hpp"
#include "io/text/report.hpp"

namespace truevec::io::text {

/// Moves the cursor past the last heading, and notes what it skipped. Returns the last heading that
/// is no comment, which may name the columns. Throws if there is no row.
Place skip_headings(Cursor& cursor, Format format, bool first_row_is_names, Report& report);

}  // namespace truevec::io::text
