#pragma once

#include "io/shape.hpp"
#include "io/text/cursor.hpp"
#include "io/text/report.hpp"

namespace truevec::io::text {

/// The shape that a .raw file's header gives: "N" or "ROWS COLUMNS".
Shape parse_count_line(Place header, const Report& report);

}  // namespace truevec::io::text
