#include "io/text.hpp"

#include <algorithm>
#include <optional>

#include "io/dialect.hpp"
#include "io/error.hpp"
#include "io/number.hpp"

namespace truevec::io {
namespace {

constexpr auto npos = std::string_view::npos;

/// A line or a cell, with the number of its line.
struct Place {
  std::string_view text;
  std::size_t line = 0;
};

bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

class TextParser {
 public:
  TextParser(std::string_view text, Format format, const std::string& path)
      : at_(text.data()), end_(text.data() + text.size()), format_(format), path_(path) {}

  template <class T>
  TextArray parse() {
    check_encoding();
    std::string note = skip_headings();
    if (format_ == Format::raw) read_header();
    const std::string_view body = rest();
    const std::size_t first_line = line_;
    separator_ = separator_of(current_line(), format_);

    // The header's word is not taken for how much memory to set aside.
    std::vector<T> values;
    values.reserve(std::min(declared_count_, body.size() / 2 + 1));
    for (; at_ != end_; next_line()) {
      std::size_t cells = 0;
      for (; find_cell(cells); ++cells) values.push_back(take_number<T>());
      if (cells != 0) end_row(cells, values.size());
    }

    check_decimal_commas(body);
    Shape shape = declared_ ? declared_shape(values.size()) : counted_shape(values.size());
    if (separator_ == ',' && columns_ == 2 && could_be_one_column({body, first_line}) &&
        !std::integral<T>) {
      note += concat(note.empty() ? path_ + ": " : "; ",
                     "read as two columns; if the commas are decimal ones, write points instead");
    }
    if (squeezed(shape).size() < 2) shape = {values.size()};
    return {std::move(shape), std::move(values), note};
  }

 private:
  template <class... Parts>
  [[noreturn]] void fail_at(std::size_t line, const Parts&... parts) const {
    fail(path_, ": line ", line, ": ", parts...);
  }

  // Lines.

  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }

  [[nodiscard]] std::string_view current_line() const {
    return {at_, std::find_if(at_, end_, is_line_end)};
  }

  void next_line() {
    while (at_ != end_ && !is_line_end(*at_)) ++at_;
    if (at_ != end_) at_ += rest().starts_with("\r\n") ? 2 : 1;
    ++line_;
  }

  // What comes before the values.

  void check_encoding() {
    if (rest().starts_with("\xff\xfe") || rest().starts_with("\xfe\xff")) {
      fail(path_, ": the file is saved as UTF-16; save it as UTF-8");
    }
    if (rest().starts_with("PK\3\4") || rest().substr(0, 1024).find('\0') != npos) {
      fail(path_, ": the file holds binary data, but its extension stands for numbers as text");
    }
    if (rest().starts_with("\xef\xbb\xbf")) at_ += 3;
  }

  std::string skip_headings() {
    for (; at_ != end_; next_line()) {
      const std::string_view line = current_line();
      if (line.find_first_not_of(" \t,;") == npos) continue;
      if (!is_heading(line)) break;
      heading_ = {line, line_};
    }
    if (at_ == end_ && heading_.line == 0) fail(path_, ": the file is empty");
    if (at_ == end_) {
      fail_at(heading_.line, excerpt(heading_.text), " is not a number, and no numbers follow");
    }
    if (heading_.line == 0) return {};
    return concat(path_, ": line ", heading_.line, ": skipped the heading ",
                  excerpt(heading_.text));
  }

  void read_header() {
    header_ = {trimmed(current_line()), line_};
    Shape shape;
    bool valid = true;
    while (valid && find_cell(shape.size())) {
      const std::string_view cell = take_cell();
      std::size_t length = 0;
      valid = shape.size() < 2 && std::ranges::all_of(cell, is_digit);
      if (valid && parse_number(cell, length) != Parsed::ok) fail_too_large();
      shape.push_back(length);
    }
    if (!valid) {
      fail_at(line_, "the header must be the number of values, or of rows and columns, but is ",
              excerpt(header_.text), " (a file without a header needs the extension .csv)");
    }
    if (!checked_count(shape)) fail_too_large();
    // The count is check enough for a vector, however it is spread over lines.
    if (squeezed(shape).size() == 2) columns_ = shape[1];
    declared_count_ = count(shape);
    declared_ = std::move(shape);
    next_line();
  }

  [[noreturn]] void fail_too_large() const {
    fail_at(line_, "the header ", excerpt(header_.text), " gives more values than a file can hold");
  }

  // Cells.

  [[nodiscard]] bool is_blank(char c) const { return c == ' ' || (c == '\t' && separator_ != c); }

  [[nodiscard]] bool ends_cell(char c) const {
    return c == separator_ || is_line_end(c) || (c == '\t' && separator_ == ' ');
  }

  /// Moves to the line's next cell, if it has one. Empty cells are allowed at its end alone.
  bool find_cell(std::size_t column) {
    std::size_t separators = 0;
    for (; at_ != end_ && (is_blank(*at_) || *at_ == separator_); ++at_) {
      separators += is_blank(*at_) ? 0 : 1;
    }
    if (at_ == end_ || is_line_end(*at_)) return false;
    if (separators > (column == 0 ? 0 : 1)) fail_at(line_, "column ", column + 1, " is empty");
    return true;
  }

  std::string_view take_cell() {
    const char* const start = at_;
    if (*start == '"') {
      at_ = std::find_if(start + 1, end_, [](char c) { return c == '"' || is_line_end(c); });
    }
    while (at_ != end_ && !ends_cell(*at_)) ++at_;
    return trimmed({start, at_});
  }

  template <class T>
  T take_number() {
    // A plain number shows where its cell ends, which saves a pass over nearly every character.
    if constexpr (std::is_arithmetic_v<T>) {
      T value{};
      const auto [stop, error] = std::from_chars(at_, end_, value);
      if (error == std::errc{} && (stop == end_ || ends_cell(*stop))) {
        at_ = stop;
        return value;
      }
    }
    return number<T>(take_cell());
  }

  template <class T>
  T number(std::string_view cell) {
    T value{};
    const Parsed parsed = parse_number(respelled(cell), value);
    constexpr std::string_view type = name(type_of<T>);
    if (parsed == Parsed::ok) return value;
    if (parsed == Parsed::out_of_range) {
      fail_at(line_, excerpt(cell), " is out of the range of ", type);
    }
    if (parsed == Parsed::not_whole) {
      fail_at(line_, excerpt(cell), " is not a whole number, which ", type, " needs");
    }
    fail_at(line_, excerpt(cell), " is not a number", advice(cell));
  }

  /// The cell without its quotes, and with a point for a decimal comma.
  std::string respelled(std::string_view cell) {
    if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"') {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    std::string text(cell);
    if (const std::size_t comma = text.find(','); comma != npos) {
      text[comma] = '.';
      if (decimal_comma_.line == 0) decimal_comma_ = {cell, line_};
      if (separator_ == ';' || !may_mark_thousands(cell)) commas_are_decimal_ = true;
    }
    return text;
  }

  static std::string_view advice(std::string_view cell) {
    if (std::ranges::any_of(cell, [](unsigned char c) { return c > '~'; })) {
      return "; write it in ASCII, with a plain minus sign and no thousands separators";
    }
    if (cell.find_first_not_of("0123456789+-., \"'") == npos && cell.find_first_of(", '") != npos) {
      return "; use one separator between values, and none between thousands";
    }
    return "";
  }

  // The shape.

  void end_row(std::size_t cells, std::size_t total) {
    if (!declared_ && !columns_) columns_ = cells;
    if (columns_ && cells != *columns_) fail_ragged(cells, *columns_);
    if (declared_ && surplus_line_ == 0 && total > declared_count_) surplus_line_ = line_;
  }

  [[noreturn]] void fail_ragged(std::size_t cells, std::size_t columns) const {
    fail_at(line_, "this row has ", cells, cells == 1 ? " value" : " values", ", but ",
            declared_ ? "the header gives " : "the first row has ", columns,
            separator_ == ',' ? " (a comma separates values; it cannot be in a number)" : "");
  }

  [[nodiscard]] Shape declared_shape(std::size_t total) const {
    if (total != declared_count_) {
      fail_at(surplus_line_ != 0 ? surplus_line_ : header_.line, "the header gives a count of ",
              declared_count_, ", but the file has ", total, total == 1 ? " value" : " values");
    }
    return *declared_;
  }

  [[nodiscard]] Shape counted_shape(std::size_t total) const {
    if (!columns_) fail(path_, ": the file has no numbers");
    if (*columns_ == 1 && mentions_number(heading_.text)) {
      fail_at(heading_.line, excerpt(heading_.text),
              " is not a number; if it is a heading, start the line with '# '");
    }
    if (heading_.text.starts_with(separator_) && separator_ != ' ') {
      fail_at(heading_.line,
              "the first column has no name, so it may hold row labels; remove it, or name it");
    }
    return {total / *columns_, *columns_};
  }

  /// Whether two columns could be one with decimal commas. Throws if there is a sign that they are.
  [[nodiscard]] bool could_be_one_column(Place body) const {
    const std::string_view text = body.text;
    for (std::size_t at = text.find(",0"); at != npos; at = text.find(",0", at + 1)) {
      if (at + 2 == text.size() || !is_digit(text[at + 2])) continue;
      fail_at(body.line + std::count(text.begin(), text.begin() + at, '\n'),
              "a comma before a leading zero may be inside a number; write decimal points and no "
              "thousands separators");
    }
    const auto is_plain = [](char c) {
      return is_digit(c) || is_line_end(c) || c == ',' || c == '-';
    };
    if (!std::ranges::all_of(text, is_plain) || text.find(",-") != npos) return false;
    if (heading_.line != 0 && heading_.line + 1 == body.line && !heading_.text.starts_with("# ") &&
        heading_.text.find(',') == npos) {
      fail_at(heading_.line,
              "one name stands above two columns, so the commas may be decimal ones; "
              "write points instead, or name both columns");
    }
    return true;
  }

  void check_decimal_commas(std::string_view body) const {
    if (decimal_comma_.line == 0) return;
    if (body.find('.') != npos) {
      fail_at(decimal_comma_.line, excerpt(decimal_comma_.text),
              " has a comma, but other numbers have a point; use one decimal mark and no "
              "thousands separators");
    }
    if (!commas_are_decimal_) {
      fail_at(decimal_comma_.line, "the comma in ", excerpt(decimal_comma_.text),
              " may mark decimals or thousands; write a decimal point, or remove the comma");
    }
  }

  const char* at_;
  const char* end_;
  std::size_t line_ = 1;
  Format format_;
  const std::string& path_;
  char separator_ = ' ';

  Place heading_;  // the last one
  Place header_;
  std::optional<Shape> declared_;
  std::size_t declared_count_ = 0;
  std::optional<std::size_t> columns_;
  std::size_t surplus_line_ = 0;

  Place decimal_comma_;
  bool commas_are_decimal_ = false;
};

}  // namespace

TextArray parse_text(std::string_view text, Format format, Type type, const std::string& path) {
  return with_type(type, [&]<class T>(T) { return TextParser(text, format, path).parse<T>(); });
}

}  // namespace truevec::io
