#pragma once

// How people and programs spell the parts of a text file.

#include <string>
#include <string_view>

#include "io/text/source.hpp"

namespace truevec::io::text {

/// The text without a byte order mark. Throws if it is UTF-16 or not text at all.
std::string_view checked_encoding(std::string_view text, const std::string& path);

/// What separates the values, judged by the first row and the line above it, if there is one.
char separator_of(std::string_view row, std::string_view above, const Source& source);

/// A cell with a point for its decimal comma, and `e` for Fortran's exponent letter `D`. If the
/// decimal mark is known, the other one may stand between thousands, and nowhere else.
std::string respelled(std::string_view cell, char decimal = 0);

/// Whether a cell is a number in any accepted spelling, in range or not.
bool is_number(std::string_view cell);

/// Whether a number has this mark between each three of its whole digits, as in "1,234".
bool has_thousands(std::string_view number, char mark);

/// Whether a cell is what spreadsheets and data frames write for a missing value, or the user said.
bool is_missing(std::string_view cell, const TextFlags& flags);

/// Whether a cell is words, and not a value however badly written: "$5", "5kg", "USD 5", "n/a".
bool is_name(std::string_view cell, const TextFlags& flags);

}  // namespace truevec::io::text
