#include "io/text/dialect.hpp"

#include <algorithm>
#include <array>

#include "io/error.hpp"
#include "io/number.hpp"
#include "io/text/cursor.hpp"

namespace truevec::io::text {

std::string_view checked_encoding(std::string_view text, const std::string& path) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    fail(path, ": the file is saved as UTF-16; save it as UTF-8");
  }
  if (text.starts_with("PK\3\4") || text.substr(0, 1024).find('\0') != npos) {
    fail(path, ": the file holds binary data, but its extension stands for numbers as text");
  }
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

char separator_of(std::string_view row, std::string_view names, Format format) {
  if (format == Format::raw) return ' ';
  row = trimmed(row);
  if (row.find(';') != npos) return ';';
  if (row.find('\t') != npos) return '\t';
  // libwb writes .tsv files with commas; a lone comma among digits is a decimal one.
  const auto commas = std::ranges::count(row, ',');
  if (commas > (format == Format::tsv && row.find('.') == npos ? 1 : 0)) return ',';
  // In "ca. 1.5", the space is inside a cell.
  const std::string_view word = first_cell(row, ' ');
  if (row.find(' ') != npos && (is_number(word) || is_missing(word))) return ' ';
  // Under tabbed names, a tab beside the row's one value stands for an empty cell.
  return trimmed(names).find('\t') != npos ? '\t' : usual_separator(format);
}

std::string respelled(std::string_view cell) {
  std::string text(cell);
  if (const std::size_t comma = text.find(','); comma != npos) text[comma] = '.';
  if (const std::size_t letter = text.find_first_of("dD"); letter != npos) text[letter] = 'e';
  return text;
}

bool is_number(std::string_view cell) {
  double number = 0;
  return parse_number(respelled(cell), number) != Parsed::not_a_number;
}

bool may_mark_thousands(std::string_view number) {
  number = trimmed(number, "+-");
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number[0] != '0' && number.size() == comma + 4 &&
         is_digits(number.substr(comma + 1));
}

bool is_missing(std::string_view cell) {
  // Case matters: "Na" is sodium.
  constexpr auto marks = std::to_array<std::string_view>(
      {"",      "NA",    "na",      "N/A",     "n/a",    "N/a",   "n.a.", "NULL",
       "Null",  "null",  "NONE",    "None",    "none",   "<NA>",  "?",    "#N/A",
       "#REF!", "#NUM!", "#DIV/0!", "#VALUE!", "#NAME?", "#NULL!"});
  return std::ranges::find(marks, cell) != marks.end();
}

}  // namespace truevec::io::text
