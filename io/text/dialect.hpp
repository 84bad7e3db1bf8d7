#pragma once

// Judgements about how a person or a program saved a text file.

#include <string>
#include <string_view>

#include "io/format.hpp"

namespace truevec::io::text {

/// The text without a byte order mark. Throws if it is UTF-16 or not text at all.
std::string_view checked_encoding(std::string_view text, const std::string& path);

/// What separates the values, judged by the first row and the names above it, if there are any.
char separator_of(std::string_view row, std::string_view names, Format format);

/// A cell with a point for its decimal comma, and `e` for Fortran's exponent letter `D`.
std::string respelled(std::string_view cell);

/// Whether a cell is a number in any accepted spelling, in range or not.
bool is_number(std::string_view cell);

/// Whether the comma in a number could mark thousands, as in "1,234".
bool may_mark_thousands(std::string_view number);

/// Whether a cell is what spreadsheets and data frames write for a missing value.
bool is_missing(std::string_view cell);

}  // namespace truevec::io::text
