#pragma once

// Walks through text by lines and cells. It knows nothing of what they mean.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace truevec::io::text {

inline constexpr auto npos = std::string_view::npos;
inline constexpr std::string_view digits = "0123456789";

/// A line or a cell, with the number of its line; 0 if there is none.
struct Place {
  std::string_view text;
  std::size_t line = 0;
};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

/// The text without those characters at either end.
inline std::string_view trimmed(std::string_view text, std::string_view ends = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(ends), text.size()));
  return text.substr(0, text.find_last_not_of(ends) + 1);
}

inline bool is_quoted(std::string_view cell) {
  return cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
}

inline std::string_view unquoted(std::string_view cell) {
  return is_quoted(cell) ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

/// What a cell says. Two quotes in a row stand for one.
inline std::string text_of(std::string_view cell) {
  const std::string_view inside = unquoted(cell);
  std::string text;
  for (std::size_t at = 0; at < inside.size(); ++at) {
    text += inside[at];
    if (is_quoted(cell) && inside.substr(at, 2) == "\"\"") ++at;
  }
  return text;
}

/// Spreadsheets write an empty row as bare separators.
inline bool is_blank(std::string_view line) { return line.find_first_not_of(" \t,;") == npos; }

/// Without the space, it could be a spreadsheet's error such as #N/A.
inline bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line == "#" || line.starts_with("# ");
}

class Cursor {
 public:
  /// A space as the separator stands for any run of blanks.
  explicit Cursor(std::string_view text, char separator = ' ')
      : at_(text.data()), end_(text.data() + text.size()), separator_(separator) {}

  [[nodiscard]] char separator() const { return separator_; }
  void set_separator(char separator) { separator_ = separator; }
  /// From now on, an empty line is a row if it has as many cells as the table: anywhere with
  /// `at_end_too`, and otherwise above the last line that is not empty.
  void keep_empty_rows(std::size_t columns, bool at_end_too) {
    empty_row_cells_ = columns;
    filled_ = at_end_too ? end_ : at_;
  }

  [[nodiscard]] bool at_end() const { return at_ == end_; }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }
  /// With the line ends inside its quoted cells.
  [[nodiscard]] std::string_view rest_of_line() const {
    const char* at = at_;
    for (; at != end_ && !is_line_end(*at); ++at) {
      if (*at == '"' && (at == at_ || is_boundary(at[-1]))) at = closing_quote(at);
    }
    return {at_, at};
  }
  [[nodiscard]] Place place() const { return {rest_of_line(), line_}; }

  void next_line() {
    if (at_ != end_ && !is_line_end(*at_)) pass(rest_of_line().end());
    // Python's csv module writes the longest of these on Windows.
    if (at_ != end_)
      at_ += *at_ == '\n'                   ? 1
             : rest().starts_with("\r\r\n") ? 3
             : rest().starts_with("\r\n")   ? 2
                                            : 1;
    ++line_;
  }

  /// Moves past blank lines and comments. False if nothing else is left.
  bool find_row() {
    for (; at_ != end_; next_line()) {
      // One comparison for "-./" and the digits: a branch on the sign would be mispredicted.
      if ((*at_ >= '-' && *at_ <= '9') || is_row(rest_of_line())) return true;
    }
    return false;
  }

  void skip_blanks() {
    while (at_ != end_ && (*at_ == ' ' || (*at_ == '\t' && separator_ != '\t'))) ++at_;
  }

  /// Moves from the end of a cell to the start of the line's next, if it has one.
  bool next_cell() {
    skip_blanks();
    if (at_ == end_ || is_line_end(*at_)) return false;
    if (*at_ == separator_) ++at_;
    skip_blanks();
    return true;
  }

  /// The cell that starts here, with its quotes.
  std::string_view take_cell() {
    const char* const start = at_;
    if (at_ != end_ && *at_ == '"') pass(closing_quote(at_));
    while (!ends_cell(at_)) ++at_;
    return trimmed({start, at_});
  }

  /// For a caller that finds the cell's end as it parses `rest()`.
  [[nodiscard]] bool ends_cell(const char* at) const {
    return at == end_ || *at == separator_ || is_line_end(*at) ||
           (*at == '\t' && separator_ == ' ');
  }
  void move_to(const char* at) { at_ = at; }

 private:
  static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

  static bool is_boundary(char c) {
    return is_line_end(c) || c == ' ' || c == '\t' || c == ',' || c == ';';
  }

  /// The quote itself if none closes its cell. Two in a row stand for one.
  [[nodiscard]] const char* closing_quote(const char* opening) const {
    const char* at = std::find(opening + 1, end_, '"');
    while (end_ - at > 1 && at[1] == '"') at = std::find(at + 2, end_, '"');
    return at != end_ && (at + 1 == end_ || is_boundary(at[1])) ? at : opening;
  }

  void pass(const char* to) {
    line_ += std::count(at_, to, '\n');
    at_ = to;
  }

  /// Out of line, so that `find_row` is small enough to go into its callers' loops.
  [[nodiscard, gnu::noinline]] bool is_row(std::string_view line) {
    if (!is_blank(line)) return !is_comment(line);
    const std::size_t cells = 1 + (separator_ == ' ' ? 0 : std::ranges::count(line, separator_));
    if (empty_row_cells_ == 0 || cells < empty_row_cells_) return false;
    if (at_ >= filled_) {
      Cursor ahead(rest());
      ahead.find_row() ? void(filled_ = ahead.at_) : void(empty_row_cells_ = 0);
    }
    return at_ < filled_;
  }

  const char* at_;
  const char* end_;
  std::size_t line_ = 1;
  char separator_;
  std::size_t empty_row_cells_ = 0;
  /// Empty lines before this are rows.
  const char* filled_ = nullptr;
};

/// Calls `test` with each of a line's cells, with its quotes, until it returns true.
bool any_cell(std::string_view line, char separator, auto test) {
  Cursor cursor(line, separator);
  cursor.skip_blanks();
  do {
    if (test(cursor.take_cell())) return true;
  } while (cursor.next_cell());
  return false;
}

/// The first line from the cursor on, blanks and comments apart, for which `test` is true.
Place first_row_where(Cursor cursor, auto test) {
  for (; cursor.find_row(); cursor.next_line()) {
    if (test(cursor.rest_of_line())) return cursor.place();
  }
  return {};
}

inline std::string_view first_cell(std::string_view line, char separator) {
  Cursor cursor(line, separator);
  cursor.skip_blanks();
  return cursor.take_cell();
}

struct Width {
  std::size_t cells = 0;
  /// Without the empty cells that end the line.
  std::size_t filled = 0;
};

inline Width width_of(std::string_view line, char separator) {
  Width width;
  any_cell(line, separator, [&](std::string_view cell) {
    ++width.cells;
    if (!unquoted(cell).empty()) width.filled = width.cells;
    return false;
  });
  return width;
}

}  // namespace truevec::io::text
