#include "io/text.hpp"

#include <algorithm>
#include <optional>

#include "io/text/cells.hpp"
#include "io/text/count_line.hpp"
#include "io/text/cursor.hpp"
#include "io/text/dialect.hpp"
#include "io/text/doubts.hpp"
#include "io/text/heading.hpp"
#include "io/text/report.hpp"

namespace truevec::io {
namespace {

using text::Cursor;

/// Reads the rows, and holds them to one width and to the count line.
class TextParser {
 public:
  TextParser(std::string_view text, Format format, const TextOptions& options,
             const std::string& path)
      : cursor_(text::checked_encoding(text, path)),
        format_(format),
        options_(options),
        report_{path} {
    const bool is_table = format != Format::raw;
    names_ = text::skip_headings(cursor_, format, is_table && options.header_flag == Flag::given,
                                 report_);
    if (is_table) {
      cursor_.set_separator(text::separator_of(cursor_.rest_of_line(), names_.text, format));
      named_columns_ = text::width_of(names_.text, cursor_.separator()).filled;
    } else {
      read_count_line();
    }
  }

  template <class T>
  TextArray parse() {
    const Cursor start = cursor_;
    const bool may_be_names =
        !declared_ && names_.line == 0 && options_.header_flag == Flag::absent;
    text::CellParser cells(options_, may_be_names ? start.line() : 0, report_);

    // The count line's word is not taken for how much memory to set aside.
    std::vector<T> values;
    values.reserve(std::min(declared_count_, start.rest().size() / 2 + 1));
    for (; cursor_.find_row(); cursor_.next_line()) {
      std::size_t column = 0;
      cursor_.skip_blanks();
      do {
        if (only_padding_is_left(column)) break;
        values.push_back(cells.take<T>(cursor_, column++));
      } while (cursor_.next_cell());
      end_row(column, values.size());
    }

    cells.check_decimal_commas(start);
    Shape shape = declared_ ? declared_shape(values.size()) : counted_shape(start, values.size());
    if (squeezed(shape).size() < 2) shape = {values.size()};
    return {std::move(shape), std::move(values), std::move(report_.notes)};
  }

 private:
  void read_count_line() {
    count_line_ = cursor_.line();
    declared_ = text::parse_count_line(cursor_.place(), report_);
    declared_count_ = count(*declared_);
    // The count is check enough for a vector, however it is spread over lines.
    if (squeezed(*declared_).size() == 2) columns_ = declared_->back();
    cursor_.next_line();
  }

  /// Separators may end a row, but a cell under a name or another row's value is an empty one.
  [[nodiscard]] bool only_padding_is_left(std::size_t column) const {
    return column >= std::max(named_columns_, columns_.value_or(0)) &&
           cursor_.ends_cell(cursor_.rest().data()) && text::is_blank(cursor_.rest_of_line());
  }

  void end_row(std::size_t cells, std::size_t total) {
    if (!declared_ && !columns_) columns_ = cells;
    if (columns_ && cells != *columns_) fail_ragged(cells, *columns_);
    if (declared_ && surplus_line_ == 0 && total > declared_count_) surplus_line_ = cursor_.line();
  }

  [[noreturn]] void fail_ragged(std::size_t cells, std::size_t columns) const {
    const bool commas = cursor_.separator() == ',';
    report_.fail(cursor_.line(), "this row has ", cells, cells == 1 ? " value" : " values",
                 ", but ", declared_ ? "the header gives " : "the first row has ", columns,
                 commas ? " (a comma separates values; it cannot be in a number)" : "");
  }

  [[nodiscard]] Shape declared_shape(std::size_t total) const {
    if (total != declared_count_) {
      report_.fail(surplus_line_ != 0 ? surplus_line_ : count_line_, "the header gives a count of ",
                   declared_count_, ", but the file has ", total,
                   total == 1 ? " value" : " values");
    }
    return *declared_;
  }

  Shape counted_shape(const Cursor& start, std::size_t total) {
    const text::Table table{format_, names_, start, total / *columns_, *columns_};
    text::raise_doubts(table, options_, report_);
    return {table.rows, table.columns};
  }

  Cursor cursor_;
  Format format_;
  TextOptions options_;
  text::Report report_;

  text::Place names_;
  std::size_t named_columns_ = 0;
  std::optional<std::size_t> columns_;

  std::size_t count_line_ = 0;
  std::optional<Shape> declared_;
  std::size_t declared_count_ = 0;
  std::size_t surplus_line_ = 0;
};

}  // namespace

TextArray parse_text(std::string_view text, Format format, const TextOptions& options,
                     const std::string& path) {
  TextParser parser(text, format, options, path);
  return with_type(options.type, [&]<class T>(T) { return parser.parse<T>(); });
}

}  // namespace truevec::io
