#include "io/text/cells.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace truevec::io::text {

CellParser::CellParser(const Source& source, std::size_t first_line, std::size_t width,
                       bool has_names)
    : source_(source),
      first_line_(first_line),
      width_(width),
      has_names_(has_names),
      is_plain_(source.flags.decimal != ',' &&
                std::ranges::none_of(source.flags.missing, is_number)) {}

void CellParser::watch(Place cell, Mark& mark) {
  if (mark.is_decimal || cell.text.find(mark.character) == npos) return;
  if (mark.first.line == 0) mark.first = cell;
  mark.is_decimal = !has_thousands(cell.text, mark.character);
}

bool CellParser::is_marked(std::string_view cell, std::string_view number) const {
  long double value = 0;
  long double marked = 0;
  return std::ranges::any_of(source_.flags.missing, [&](const std::string& mark) {
    return mark == cell || (parse_number(number, value) == Parsed::ok &&
                            parse_number(respelled(mark), marked) == Parsed::ok && value == marked);
  });
}

void CellParser::check_marks(char separator) const {
  if (source_.flags.decimal != 0) return;
  const std::string advice = source_.advice("say --decimal . or --decimal ,");
  if (comma_.first.line != 0 && point_.first.line != 0) {
    source_.fail(comma_.first.line, excerpt(comma_.first.text),
                 " has a comma, but other numbers have a point", advice);
  }
  // Semicolons come from where the comma is the decimal mark.
  const Mark& mark = separator == ';' ? point_ : comma_;
  if (mark.first.line == 0 || mark.is_decimal || (separator == ';' && !source_.has_flags)) return;
  source_.fail(mark.first.line, "the ", separator == ';' ? "point" : "comma", " in ",
               excerpt(mark.first.text), " may mark decimals or thousands", advice);
}

void CellParser::refuse_missing(Place cell, std::size_t column) const {
  const std::string remedy = !source_.flags.skip_nan ? ""
                             : detail::is_real(source_.type)
                                 ? "; --skip-nan leaves out missing values"
                                 : concat("; --skip-nan reads a missing value as NaN, which ",
                                          name(source_.type), " lacks");
  const bool at_top = cell.line == first_line_ && width_ == 1;
  if (cell.text.empty()) {
    source_.fail(cell.line, "column ", column + 1, " is empty", remedy,
                 at_top ? source_.advice("--skip-lines N skips a title") : "");
  }
  source_.fail(cell.line, excerpt(cell.text), " marks a missing value", remedy);
}

void CellParser::refuse(Place cell, Parsed parsed) const {
  const std::string_view text = cell.text;
  std::string advice;
  if (parsed != Parsed::not_a_number) {
    const auto holds = [&](auto zero) {
      return parse_number(respelled(text, source_.flags.decimal), zero) == Parsed::ok;
    };
    const Type wider =
        !detail::is_real(source_.type) && holds(std::int64_t{}) ? Type::i64 : Type::f64;
    if (with_type(wider, holds)) advice = source_.advice("--type ", name(wider), " holds it");
    source_.fail(
        cell.line, excerpt(text),
        parsed == Parsed::not_whole ? " is not a whole number, which " : " is out of the range of ",
        name(source_.type), parsed == Parsed::not_whole ? " needs" : "", advice);
  }
  if (is_number(text)) {
    advice = source_.advice("--decimal says which mark is the decimal one");
  } else if (std::ranges::any_of(text, [](unsigned char c) { return c > '~'; })) {
    advice = "; write it in ASCII, with a plain minus sign and no gaps";
  }
  if (!is_number(text)) {
    const bool at_top = cell.line == first_line_ && width_ > 0;
    if (at_top && !has_names_) advice += source_.advice("if the line is names, add --header");
    if (at_top) advice += source_.advice("--skip-lines N skips lines above the table");
    if (width_ > 1) advice += source_.advice("--columns NAME,... chooses the columns to read");
    if (source_.flags.skip_nan && text.find_first_of(digits) == npos)
      advice += source_.advice("if it marks a missing value, give it to --missing");
  }
  source_.fail(cell.line, excerpt(text), " is not a number", advice);
}

Written as_written(std::string_view cell) {
  const std::string number = respelled(unquoted(cell));
  const std::size_t end = std::min(number.find_first_of("eE"), number.size());
  const std::size_t decimals = end - std::min(number.find('.'), end - 1) - 1;
  long double exponent = 0;
  if (end < number.size()) parse_number(std::string_view(number).substr(end + 1), exponent);
  Written written{0, std::pow(10.0L, exponent - static_cast<long double>(decimals)) / 2};
  parse_number(number, written.value);
  return written;
}

}  // namespace truevec::io::text
