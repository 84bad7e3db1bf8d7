#include "io/text/doubts.hpp"

#include <string>

namespace truevec::io::text {
namespace {

constexpr std::string_view exponent_letters = "eEdD";

bool every_row(const Table& table, auto test) {
  return first_row_where(table.start, [&](std::string_view row) { return !test(row); }).line == 0;
}

/// How many names stand right above the first row. A title is often set apart by a blank line.
std::size_t adjacent_names(const Table& table) {
  if (table.names.line == 0 || table.names.line + 1 != table.start.line()) return 0;
  return width_of(table.names.text, table.start.separator()).filled;
}

bool has_leading_zero(std::string_view row) {
  const std::size_t at = row.find(",0");
  return at != npos && at + 2 < row.size() && is_digit(row[at + 2]);
}

/// Whether two cells read as one number too, as in "-1,5" or "1,5E-03".
bool could_be_one_number(std::string_view row) {
  row = trimmed(trimmed(row), "+-");
  row = row.substr(0, row.find_first_of(exponent_letters, row.find(',')));
  const std::size_t comma = row.find(',');
  return comma != npos && is_digits(row.substr(0, comma)) && is_digits(row.substr(comma + 1));
}

void doubt_decimal_commas(const Table& table, const TextOptions& options, Report& report) {
  if (table.start.separator() != ',' || table.columns != 2) return;
  if (const std::size_t line = first_row_where(table.start, has_leading_zero).line) {
    report.fail(line,
                "a comma before a leading zero may be inside a number; write decimal points and no "
                "thousands separators");
  }
  if (adjacent_names(table) == 2 || !every_row(table, could_be_one_number)) return;

  constexpr std::string_view remedy =
      ", so the commas may be decimal ones; write points instead, or name both columns";
  if (adjacent_names(table) == 1) {
    report.fail(table.names.line, "one name stands above two columns", remedy);
  }
  const Place scientific = first_row_where(table.start, [](std::string_view row) {
    return row.find_first_of(exponent_letters) != npos;
  });
  if (scientific.line != 0) {
    report.fail(scientific.line, excerpt(scientific.text), " has an exponent but no point", remedy);
  }
  if (detail::is_real(options.type)) {
    report.notes.push_back(
        concat(report.path,
               ": read as two columns; if the commas are decimal ones, write points instead"));
  }
}

/// Data frames leave the name of their row labels empty, or leave it out.
void doubt_row_labels(const Table& table, const Report& report) {
  const char separator = table.start.separator();
  if (table.names.line == 0 || table.columns < 2) return;
  if (first_cell(table.names.text, separator).empty()) {
    report.fail(table.names.line,
                "the first column has no name, so it may hold row labels; remove it, or name it");
  }
  const std::size_t names = adjacent_names(table);
  if (names + 1 != table.columns) return;
  // A title has as many words as it likes, so that alone is no sign.
  const bool is_list = names > 1 && separator != ' ';
  const auto is_numbered = [&](std::string_view row) {
    return is_digits(first_cell(row, separator));
  };
  if (is_list || every_row(table, is_numbered)) {
    report.fail(table.names.line,
                "the names are one fewer than the columns, so the first may hold row labels; "
                "remove it, or name it, or start a title with '# '");
  }
}

/// pandas calls unnamed columns 0, 1, 2 and so on.
void doubt_numbered_names(const Table& table, const TextOptions& options, Report& report) {
  const char separator = table.start.separator();
  if (table.names.line != 0 || table.rows < 2) return;
  const Place first = table.start.place();
  std::size_t column = 0;
  const auto differs = [&](std::string_view cell) { return cell != std::to_string(column++); };
  if (any_cell(first.text, separator, differs)) return;
  // A list of whole numbers often starts with 0.
  const auto is_whole = [](std::string_view row) { return is_digits(trimmed(row, " \t\"-")); };
  if (table.columns == 1 && every_row(table, is_whole)) return;
  report.note(first.line, excerpt(first.text), " is read as values; if it names the columns, ",
              options.header_flag == Flag::absent ? "add --header" : "remove it");
}

/// A .raw file that was saved under the name .txt.
void doubt_count_line(const Table& table, Report& report) {
  if (table.format != Format::txt || table.columns > 2 || table.rows < 2) return;
  const Place first = table.start.place();
  if (trimmed(first.text) != concat(table.rows - 1, table.columns == 2 ? " 2" : "")) return;
  report.note(first.line, excerpt(first.text),
              " is read as data; if it counts the values, give the file the extension .raw");
}

/// A spreadsheet writes an empty cell of a single column as a blank line.
void doubt_blank_lines(const Table& table, const TextOptions& options, Report& report) {
  if (options.skip_nan_flag != Flag::given || table.columns != 1) return;
  std::size_t blank = 0;
  for (Cursor cursor = table.start; !cursor.at_end(); cursor.next_line()) {
    const std::string_view line = cursor.rest_of_line();
    if (is_blank(line)) {
      if (blank == 0) blank = cursor.line();
    } else if (blank != 0 && !is_comment(line)) {
      return report.note(blank,
                         "a blank line is no row, so later ones move up; to keep their places, "
                         "write NA");
    }
  }
}

/// A spreadsheet also writes bare separators for rows that were only formatted or cleared.
void doubt_empty_rows(const Table& table, const TextOptions& options, Report& report) {
  if (options.skip_nan_flag != Flag::given) return;
  if (const std::size_t line = first_row_where(table.start, is_blank).line) {
    report.note(line, "bare separators are read as a row of missing values");
  }
}

}  // namespace

void raise_doubts(const Table& table, const TextOptions& options, Report& report) {
  doubt_decimal_commas(table, options, report);
  doubt_row_labels(table, report);
  doubt_numbered_names(table, options, report);
  doubt_count_line(table, report);
  doubt_blank_lines(table, options, report);
  doubt_empty_rows(table, options, report);
}

}  // namespace truevec::io::text
