#include "io/text/count_line.hpp"

#include "io/number.hpp"

namespace truevec::io::text {

Shape parse_count_line(Place header, const Report& report) {
  const std::string shown = excerpt(trimmed(header.text));
  Shape shape;
  bool too_large = false;
  const bool malformed = any_cell(header.text, ' ', [&](std::string_view cell) {
    if (shape.size() == 2 || !is_digits(cell)) return true;
    too_large = parse_number(cell, shape.emplace_back()) != Parsed::ok || too_large;
    return false;
  });
  if (malformed) {
    report.fail(header.line,
                "the header must be the number of values, or of rows and columns, but is ", shown,
                " (a file without a header needs the extension .txt or .csv)");
  }
  if (too_large || !checked_count(shape)) {
    report.fail(header.line, "the header ", shown, " gives more values than a file can hold");
  }
  return shape;
}

}  // namespace truevec::io::text
