#pragma once

#include <charconv>
#include <cstddef>
#include <limits>
#include <string_view>
#include <type_traits>

#include "io/number.hpp"
#include "io/text/cursor.hpp"
#include "io/text/dialect.hpp"

namespace truevec::io::text {

/// Turns a file's cells into numbers, and says why one is not.
class CellParser {
 public:
  /// `first_line` is that of the first row, and `width` is 0 for a file that is no table.
  CellParser(const Source& source, std::size_t first_line, std::size_t width, bool has_names);

  /// Reads the cell at the cursor, which is in that column, counted from 0.
  template <class T>
  T take(Cursor& cursor, std::size_t column) {
    T value{};
    // A plain number shows where its cell ends, which saves a pass over nearly every character.
    if constexpr (std::is_arithmetic_v<T>) {
      const std::string_view rest = cursor.rest();
      const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
      if (error == std::errc{} && cursor.ends_cell(stop) && is_plain_) {
        cursor.move_to(stop);
        if (!point_.is_decimal) watch({{rest.data(), stop}, cursor.line()}, point_);
        return value;
      }
    }
    const std::size_t line = cursor.line();
    const Place cell{unquoted(cursor.take_cell()), line};
    const std::string number = respelled(cell.text, source_.flags.decimal);
    const Parsed parsed = parse_number(number, value);
    if (parsed != Parsed::ok ? is_missing(cell.text, source_.flags)
                             : is_marked(cell.text, number)) {
      if (std::is_integral_v<T> || !source_.skips_nan()) refuse_missing(cell, column);
      return static_cast<T>(
          std::numeric_limits<std::conditional_t<std::is_integral_v<T>, T, float>>::quiet_NaN());
    }
    if (parsed != Parsed::ok) refuse(cell, parsed);
    watch(cell, point_);
    watch(cell, comma_);
    return value;
  }

  /// Throws if a point or a comma that was read as a decimal mark may not be one.
  void check_marks(char separator) const;

 private:
  struct Mark {
    char character;
    Place first{};
    /// Whether some cell shows that it cannot stand between thousands.
    bool is_decimal = false;
  };

  static void watch(Place cell, Mark& mark);
  /// Whether a valid number is one of the user's marks for a missing value, such as -999.
  [[nodiscard]] bool is_marked(std::string_view cell, std::string_view number) const;
  [[noreturn]] void refuse_missing(Place cell, std::size_t column) const;
  [[noreturn]] void refuse(Place cell, Parsed parsed) const;

  const Source& source_;
  std::size_t first_line_;
  std::size_t width_;
  bool has_names_;
  /// Whether what C++ reads as a number is that number.
  bool is_plain_;
  Mark point_{'.'};
  Mark comma_{','};
};

/// For a cell that is a number.
Written as_written(std::string_view cell);

}  // namespace truevec::io::text
