#pragma once

#include <charconv>
#include <cstddef>
#include <limits>
#include <string_view>
#include <type_traits>

#include "io/number.hpp"
#include "io/text.hpp"
#include "io/text/cursor.hpp"
#include "io/text/dialect.hpp"
#include "io/text/report.hpp"

namespace truevec::io::text {

/// Turns a file's cells into numbers, and says why one is not.
class CellParser {
 public:
  /// `possible_names` is the line that `--header` would skip, or 0.
  CellParser(const TextOptions& options, std::size_t possible_names, Report& report)
      : options_(options),
        possible_names_(possible_names),
        report_(report),
        watches_digits_(options.type_flag == Flag::absent) {}

  /// Reads the cell at the cursor, which is in that column, counted from 0.
  template <class T>
  T take(Cursor& cursor, std::size_t column) {
    T value{};
    // A plain number shows where its cell ends, which saves a pass over nearly every character.
    if constexpr (std::is_arithmetic_v<T>) {
      const std::string_view rest = cursor.rest();
      const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
      if (error == std::errc{} && cursor.ends_cell(stop)) {
        cursor.move_to(stop);
        watch_digits({{rest.data(), stop}, cursor.line()}, value);
        return value;
      }
    }
    const std::string_view quoted = cursor.take_cell();
    const Place cell{unquoted(quoted), cursor.line()};
    const Parsed parsed = parse_number(respelled(cell.text), value);
    if constexpr (!std::is_integral_v<T>) {
      if (parsed != Parsed::ok && options_.skip_nan_flag == Flag::given && is_missing(cell.text)) {
        return static_cast<T>(std::numeric_limits<float>::quiet_NaN());
      }
    }
    if (parsed != Parsed::ok) refuse({quoted, cell.line}, column, parsed);
    watch_commas(cell, cursor.separator());
    watch_digits(cell, value);
    return value;
  }

  /// Throws if a comma that was read as a decimal mark may not be one.
  void check_decimal_commas(const Cursor& rows) const;

 private:
  template <class T>
  void watch_digits(Place cell, T value) {
    if constexpr (std::is_same_v<T, float>) {
      if (watches_digits_ && cell.text.size() > std::numeric_limits<T>::digits10) {
        note_dropped_digits(cell, value);
      }
    }
  }

  void note_dropped_digits(Place cell, float value);
  void watch_commas(Place cell, char separator);
  [[noreturn]] void refuse(Place cell, std::size_t column, Parsed parsed) const;

  TextOptions options_;
  std::size_t possible_names_;
  Report& report_;
  bool watches_digits_;
  Place decimal_comma_;  // the first
  bool commas_are_decimal_ = false;
};

}  // namespace truevec::io::text
