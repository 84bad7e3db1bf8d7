#include "io/text/cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace truevec::io::text {
namespace {

/// The size of a written number, as `units` times 10^`place`.
struct Decimal {
  std::uint64_t units = 0;
  std::int64_t place = 0;
};

/// Keeps the first 19 digits. Zeros that end a fraction count as padding.
Decimal decimal_of(std::string_view number) {
  constexpr std::uint64_t full = 1'000'000'000'000'000'000;
  Decimal padded;
  Decimal decimal;
  bool in_fraction = false;
  for (std::size_t at = 0; at < number.size(); ++at) {
    const char c = number[at];
    if (is_digit(c)) {
      if (in_fraction) --padded.place;
      if (padded.units < full) {
        padded.units = padded.units * 10 + (c - '0');
      } else {
        ++padded.place;
      }
      if (c != '0' || !in_fraction) decimal = padded;
    } else if (c == '.' || c == ',') {
      in_fraction = true;
    } else if ((c | ' ') == 'e' || (c | ' ') == 'd') {
      std::int64_t exponent = 0;
      if (decimal.units != 0) parse_number(number.substr(at + 1), exponent);
      return {decimal.units, decimal.place + exponent};
    }
  }
  return decimal;
}

/// A float lies between 10^-46 and 10^39, so its 7th to 19th digits have places within this of 0.
constexpr int farthest_place = 64;

/// Whether `value` agrees with a number in every digit that was written. So 0.1 survives, though
/// it is rounded, and 16777217 does not.
bool survives(std::string_view number, float value) {
  if (std::isnan(value)) return true;  // It may be written with digits, as "nan(1234567)".
  const Decimal decimal = decimal_of(number);
  static_assert(std::numeric_limits<float>::digits10 == 6);
  if (decimal.units < 1'000'000) return true;

  static const auto units_in_one = [] {
    std::array<double, 2 * farthest_place + 1> table{};
    for (int i = 0; double& entry : table) entry = std::pow(10.0, farthest_place - i++);
    return table;
  }();
  const double kept = std::abs(value) * units_in_one.at(farthest_place + decimal.place);
  const auto units = static_cast<double>(decimal.units);
  // Half a unit. The 1e-14 covers the digits left out, at 1e-18, and four roundings of 2^-53.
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
