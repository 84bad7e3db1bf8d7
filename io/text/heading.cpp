#include "io/text/heading.hpp"

#include "io/text/dialect.hpp"

namespace truevec::io::text {
namespace {

/// Beyond ASCII, the first byte of a character decides. 0xc2 leads Latin-1's signs, 0xe2
/// punctuation, currencies and mathematics, and 0xef the full-width forms.
bool is_letter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || (byte > 0xc2 && byte != 0xe2 && byte != 0xef);
}

bool is_ordinal(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of(digits), text.size());
  const std::string suffix = lower_case(std::string(text.substr(end, 2)));
  return suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th";
}

/// As in "ca. 1.5", but not in "PM2.5", where the digits end a word.
bool holds_fraction(std::string_view cell) {
  for (std::size_t at = cell.find_first_of(digits); at != npos;) {
    const std::size_t end = cell.find_first_not_of(digits, at);
    if (end == npos || end + 1 == cell.size()) return false;
    const bool ends_word =
        at > 0 && (is_letter(cell[at - 1]) || cell[at - 1] == '_' || cell[at - 1] == '.');
    if (!ends_word && (cell[end] == '.' || cell[end] == ',') && is_digit(cell[end + 1]))
      return true;
    at = cell.find_first_of(digits, end);
  }
  return false;
}

/// Whether a cell is words, and not a value however badly written: "$5", "5kg", "ca. 1.5", "n/a".
bool is_name(std::string_view cell) {
  const std::string_view text(
      std::ranges::find_if(cell, [](char c) { return is_letter(c) || is_digit(c); }), cell.end());
  if (text.empty() || is_missing(cell) || is_number(text)) return false;
  return is_digit(text[0]) ? is_ordinal(text) : !holds_fraction(text);
}

/// The table's separator is not known yet, and a title may have another. Blanks are no
/// separator here, because names have them too.
bool holds(std::string_view line, bool (*test)(std::string_view)) {
  const std::size_t at = std::min(line.find(';'), line.find('\t'));
  return any_cell(line, at != npos ? line[at] : ',', test);
}

bool holds_number(std::string_view line) {
  // "nan 1 2" is a row, but "Run 2" and "2024 results" are titles.
  std::size_t values = 0;
  any_cell(line, ' ', [&](std::string_view word) {
    return !(is_number(word) || is_missing(word)) || ++values == 2;
  });
  return values == 2 || holds(line, is_number) || any_cell(line, ',', is_number);
}

/// Whether a line without a name could be a row like the first that has a number.
bool could_be_row(std::string_view line, std::string_view row, Format format) {
  if (format == Format::raw) return is_digit(trimmed(line)[0]);
  const char separator = separator_of(row, {}, format);
  return width_of(line, separator).cells >= width_of(row, separator).filled;
}

/// The number of the line where the rows start, which is past the last if there are none.
std::size_t first_row(Cursor cursor, Format format, bool first_row_is_names) {
  if (first_row_is_names && cursor.find_row()) cursor.next_line();
  Cursor nameless = cursor;
  while (cursor.find_row() && !holds_number(cursor.rest_of_line())) {
    const bool named = holds(cursor.rest_of_line(), is_name);
    cursor.next_line();
    if (named) nameless = cursor;
  }
  const std::string_view row = cursor.rest_of_line();
  for (; nameless.find_row() && nameless.line() < cursor.line(); nameless.next_line()) {
    if (cursor.at_end() || could_be_row(nameless.rest_of_line(), row, format)) break;
  }
  return nameless.line();
}

}  // namespace

Place skip_headings(Cursor& cursor, Format format, bool first_row_is_names, Report& report) {
  Place last;
  Place names;
  std::size_t skipped = 0;
  Cursor below = cursor;
  for (const std::size_t end = first_row(cursor, format, first_row_is_names); cursor.line() < end;
       cursor.next_line()) {
    if (is_blank(cursor.rest_of_line())) continue;
    ++skipped;
    last = cursor.place();
    below = cursor;
    below.next_line();
    if (!is_comment(last.text)) names = last;
  }
  if (cursor.at_end() && skipped == 0) fail(report.path, ": the file is empty");
  if (cursor.at_end()) {
    report.fail(last.line, excerpt(last.text), " is not a number, and no numbers follow");
  }
  if (skipped > (first_row_is_names ? 1 : 0)) {
    report.note(last.line, "skipped the heading ", excerpt(last.text));
  }
  cursor = below;
  return names;
}

}  // namespace truevec::io::text
