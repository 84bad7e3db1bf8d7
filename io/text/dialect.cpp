#include "io/text/dialect.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "io/error.hpp"
#include "io/number.hpp"
#include "io/text/cursor.hpp"

namespace truevec::io::text {
namespace {

/// Beyond ASCII, the first byte of a character decides. 0xc2 leads Latin-1's signs, 0xe2
/// punctuation, currencies and mathematics, and 0xef the full-width forms.
bool is_letter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || (byte > 0xc2 && byte != 0xe2 && byte != 0xef);
}

}  // namespace

std::string_view checked_encoding(std::string_view text, const std::string& path) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    fail(path, ": the file is saved as UTF-16; save it as UTF-8");
  }
  if (text.starts_with("PK\3\4") || text.substr(0, 1024).find('\0') != npos) {
    fail(path, ": the file holds binary data, but its extension stands for numbers as text");
  }
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

char separator_of(std::string_view row, std::string_view above, const Source& source) {
  const auto splits = [](std::string_view line, char c) { return width_of(line, c).cells > 1; };
  const auto outside_quotes = [quoted = false](char c) mutable { return !(quoted ^= c == '"'); };
  std::string bare;
  std::ranges::copy_if(trimmed(row, " "), std::back_inserter(bare), outside_quotes);
  // Where the names have only one of these marks, another is part of some text.
  const std::string_view marks = ",;\t";
  const auto splits_names = [&](char c) { return splits(above, c); };
  if (std::ranges::count_if(marks, splits_names) == 1) {
    const char mark = *std::ranges::find_if(marks, splits_names);
    if (bare.find(mark) != npos) return mark;
  }
  const auto commas = std::ranges::count(bare, ',');
  if (bare.find(';') != npos) return ';';
  const bool spaced = trimmed(bare).find(' ') != npos;
  if (bare.find('\t') != npos && (!spaced || trimmed(bare).find('\t') != npos)) return '\t';
  if (source.flags.decimal == ',') return commas > 0 && row.find('"') != npos ? ',' : ' ';
  // libwb writes .tsv files with commas; a lone comma among digits is a decimal one.
  if (commas > (source.format == Format::tsv && bare.find('.') == npos ? 1 : 0)) return ',';
  // In "ca. 1.5", the space is inside a cell.
  const std::string_view word = unquoted(first_cell(row, ' '));
  const bool has_cells = is_number(word) || is_missing(word, source.flags) || bare.starts_with('"');
  return spaced && has_cells ? ' ' : usual_separator(source.format);
}

std::string respelled(std::string_view cell, char decimal) {
  std::string text(cell);
  if (const char other = decimal == '.' ? ',' : '.'; decimal != 0 && text.find(other) != npos) {
    if (!has_thousands(cell.substr(0, cell.find(decimal)), other) ||
        cell.rfind(other) > cell.find(decimal))
      return {};
    std::erase(text, other);
  }
  if (const std::size_t comma = text.find(','); comma != npos) text[comma] = '.';
  if (const std::size_t letter = text.find_first_of("dD"); letter != npos) text[letter] = 'e';
  return text;
}

bool is_number(std::string_view cell) {
  double number = 0;
  return std::ranges::any_of(std::array{'\0', '.', ','}, [&](char decimal) {
    return parse_number(respelled(cell, decimal), number) != Parsed::not_a_number;
  });
}

bool has_thousands(std::string_view number, char mark) {
  number = trimmed(number, "+-");
  const std::size_t first = number.find(mark);
  if (first < 1 || first > 3 || number[0] == '0' || (number.size() - first) % 4 != 0) return false;
  for (std::size_t at = 0; at < number.size(); ++at) {
    if (at % 4 == first % 4 ? number[at] != mark : !is_digit(number[at])) return false;
  }
  return true;
}

bool is_missing(std::string_view cell, const TextFlags& flags) {
  // Case matters: "Na" is sodium.
  constexpr auto marks = std::to_array<std::string_view>(
      {"",      "NA",    "na",      "N/A",     "n/a",    "N/a",   "n.a.", "NULL",
       "Null",  "null",  "NONE",    "None",    "none",   "<NA>",  "?",    "#N/A",
       "#REF!", "#NUM!", "#DIV/0!", "#VALUE!", "#NAME?", "#NULL!"});
  return std::ranges::count(marks, cell) + std::ranges::count(flags.missing, cell) > 0;
}

bool is_name(std::string_view cell, const TextFlags& flags) {
  const std::string_view text(
      std::ranges::find_if(cell, [](char c) { return is_letter(c) || is_digit(c); }), cell.end());
  if (text.empty() || is_missing(cell, flags) || is_number(text)) return false;
  if (is_digit(text[0])) {
    const std::string suffix = lower_case(std::string(trimmed(text, digits).substr(0, 2)));
    return suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th";
  }
  // A currency's code or "ca." may stand before a number. In "PM2.5" the digits end a word.
  const std::size_t gap = text.find_first_of(" $");
  return gap > 3 || !is_number(trimmed(text.substr(gap + 1)));
}

}  // namespace truevec::io::text
