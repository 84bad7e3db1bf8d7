#include "io/dialect.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "io/number.hpp"

namespace truevec::io {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

std::string_view stripped(std::string_view text, std::string_view ends) {
  text.remove_prefix(std::min(text.find_first_not_of(ends), text.size()));
  return text.substr(0, text.find_last_not_of(ends) + 1);
}

bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }

/// A number, or what spreadsheets and data frames write for a missing one.
bool is_value(std::string_view cell) {
  constexpr std::array<std::string_view, 13> missing{
      "na",      "n/a",     "null",  "none",  "<na>",   "?",     "#n/a",
      "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"};
  double number = 0;
  return parse_number(cell, number) != Parsed::not_a_number ||
         std::ranges::find(missing, lower_case(std::string(cell))) != missing.end();
}

}  // namespace

std::string_view trimmed(std::string_view text) { return stripped(text, " \t"); }

bool is_heading(std::string_view line) {
  if (line.starts_with("# ")) return true;
  const std::string_view text = stripped(line, " \t\",;");
  if (text.empty() || text.find_first_of("+-.0123456789") == 0 || text.find('\0') != npos) {
    return false;
  }
  // "nan 1 2" is a row, but "Run 2" is a title.
  if (is_value(text.substr(0, text.find(' ')))) return false;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t stop = std::min(text.find_first_of(",;\t", start), text.size());
    if (is_value(stripped(text.substr(start, stop - start), " \""))) return false;
    start = stop + 1;
  }
  return true;
}

bool mentions_number(std::string_view heading) {
  if (heading.starts_with("# ")) return false;
  // Digits that end a word are part of a name: "x1", "run_2".
  for (std::size_t at = heading.find_first_of(digits); at != npos;
       at = heading.find_first_of(digits, heading.find_first_not_of(digits, at))) {
    if (at == 0 || (!is_letter(heading[at - 1]) && heading[at - 1] != '_')) return true;
  }
  constexpr std::string_view full_width_forms = "\xef\xbc";
  return heading.starts_with(full_width_forms);
}

char separator_of(std::string_view row, Format format) {
  if (format == Format::raw) return ' ';
  row = trimmed(row);
  if (row.find(';') != npos) return ';';
  if (row.find('\t') != npos) return '\t';
  // libwb writes .tsv files with commas; a lone comma among digits is a decimal one.
  const auto commas = std::ranges::count(row, ',');
  if (commas > (format == Format::tsv && row.find('.') == npos ? 1 : 0)) return ',';
  if (row.find(' ') != npos) return ' ';
  return format == Format::csv ? ',' : '\t';
}

bool may_mark_thousands(std::string_view number) {
  number = stripped(number, "+-");
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number[0] != '0' && number.size() == comma + 4 &&
         number.find_first_not_of(digits, comma + 1) == npos;
}

}  // namespace truevec::io
