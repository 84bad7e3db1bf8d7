#include "io/text/cells.hpp"

#include <algorithm>
#include <cmath>

namespace truevec::io::text {
namespace {

/// Whether `value` agrees with a number in every digit that was written. So 0.1 survives, though
/// it is rounded, and 16777217 does not. Zeros that end a fraction count as padding.
bool survives(std::string_view number, float value) {
  const auto is_exponent = [](char c) { return (c | ' ') == 'e' || (c | ' ') == 'd'; };
  const std::size_t end = std::ranges::find_if(number, is_exponent) - number.begin();
  std::string_view mantissa = number.substr(0, end);
  const auto is_mark = [](char c) { return c == '.' || c == ','; };
  const std::size_t mark = std::ranges::find_if(mantissa, is_mark) - mantissa.begin();
  while (mantissa.size() > mark + 1 && mantissa.back() == '0') mantissa.remove_suffix(1);

  // The number, in units of its last digit.
  double units = 0;
  for (const char c : mantissa) units = is_digit(c) ? units * 10 + (c - '0') : units;
  static_assert(std::numeric_limits<float>::digits10 == 6);
  if (units < 1e6) return true;

  double exponent = 0;
  if (end < number.size()) parse_number(number.substr(end + 1), exponent);
  const double decimals = mark < mantissa.size() ? mantissa.size() - mark - 1 : 0;
  const double kept = std::abs(value) * std::pow(10.0, decimals - exponent);
  // Half a unit, and 1e-14 for the roundings here: 90 of them, of 2^-53 each.
  return std::abs(kept - units) <= 0.5 + units * 1e-14;
}

std::string_view spelling_advice(std::string_view cell) {
  if (std::ranges::any_of(cell, [](unsigned char c) { return c > '~'; })) {
    return "; write it in ASCII, with a plain minus sign and no thousands separators";
  }
  if (cell.find_first_not_of("0123456789+-., \"'") == npos && cell.find_first_of(", '") != npos) {
    return "; use one separator between values, and none between thousands";
  }
  return "";
}

/// Names a type that holds a cell which `type` does not, if there is one.
std::string type_advice(std::string_view cell, Type type) {
  const auto holds = [&](auto zero) { return parse_number(respelled(cell), zero) == Parsed::ok; };
  for (const Type wider : {detail::is_real(type) ? Type::f64 : Type::i64, Type::f64}) {
    if (with_type(wider, holds)) return concat("; --type ", name(wider), " holds it");
  }
  return {};
}

std::string missing_advice(const TextOptions& options) {
  if (options.skip_nan_flag == Flag::unavailable) return {};
  if (detail::is_real(options.type)) return "; --skip-nan leaves out missing values";
  return concat("; --skip-nan reads a missing value as NaN, which ", name(options.type), " lacks");
}

}  // namespace

void CellParser::note_dropped_digits(Place cell, float value) {
  if (survives(cell.text, value)) return;
  watches_digits_ = false;
  report_.note(cell.line, excerpt(cell.text), " is read as ", to_text(value), ", the nearest ",
               name(Type::f32), "; --type ", name(Type::f64), " keeps more digits");
}

void CellParser::watch_commas(Place cell, char separator) {
  if (cell.text.find(',') == npos) return;
  if (decimal_comma_.line == 0) decimal_comma_ = cell;
  if (separator == ';' || !may_mark_thousands(cell.text)) commas_are_decimal_ = true;
}

void CellParser::check_decimal_commas(const Cursor& rows) const {
  const auto [cell, line] = decimal_comma_;
  if (line == 0) return;
  if (first_row_where(rows, [](std::string_view row) { return row.find('.') != npos; }).line != 0) {
    report_.fail(line, excerpt(cell),
                 " has a comma, but other numbers have a point; use one decimal mark and no "
                 "thousands separators");
  }
  if (!commas_are_decimal_) {
    report_.fail(line, "the comma in ", excerpt(cell),
                 " may mark decimals or thousands; write a decimal point, or remove the comma");
  }
}

void CellParser::refuse(Place cell, std::size_t column, Parsed parsed) const {
  const std::string_view text = unquoted(cell.text);
  const std::string remedy = is_missing(text) ? missing_advice(options_) : "";
  if (text.empty()) report_.fail(cell.line, "column ", column + 1, " is empty", remedy);
  if (parsed == Parsed::not_a_number) {
    report_.fail(cell.line, excerpt(cell.text), " is not a number", spelling_advice(cell.text),
                 remedy, cell.line == possible_names_ ? "; if it is a heading, add --header" : "");
  }
  const std::string_view type = name(options_.type);
  report_.fail(cell.line, excerpt(cell.text),
               parsed == Parsed::not_whole
                   ? concat(" is not a whole number, which ", type, " needs")
                   : concat(" is out of the range of ", type),
               options_.type_flag == Flag::unavailable ? "" : type_advice(text, options_.type));
}

}  // namespace truevec::io::text
