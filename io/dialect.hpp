#pragma once

// Judgements about how a person or a spreadsheet laid out a text file.

#include <string_view>

#include "io/format.hpp"

namespace truevec::io {

/// The text without spaces and tabs at either end.
std::string_view trimmed(std::string_view text);

/// Whether a line above the numbers is a title, a comment or the columns' names.
bool is_heading(std::string_view line);

/// Whether a heading could as well be one mistyped value, such as "ca. 1.5".
bool mentions_number(std::string_view heading);

/// What separates the values, judged by the first row. A space stands for any run of blanks.
char separator_of(std::string_view row, Format format);

/// Whether the comma in a number could mark thousands, as in "1,234".
bool may_mark_thousands(std::string_view number);

}  // namespace truevec::io
