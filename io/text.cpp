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
    if (!is_table) {
      cursor_.find_row();
      read_count_line();
      return;
    }
    cursor_.set_separator(find_separator());
    least_columns_ = text::width_of(names_.text, cursor_.separator()).filled;
    if (options.skip_nan_flag == Flag::given) expect_empty_cells();
    cursor_.find_row();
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
    if (!options_.keeps_axes && squeezed(shape).size() < 2) shape.assign(1, values.size());
    return {std::move(shape), std::move(values), column_names(), std::move(report_.notes)};
  }

 private:
  [[nodiscard]] char find_separator() const {
    const auto any = [](std::string_view) { return true; };
    const std::string_view row = text::first_row_where(cursor_, any).text;
    const char separator = text::separator_of(row, names_.text, format_);
    // A tab beside the row's one value stands for an empty cell.
    const bool may_hide_cells = options_.skip_nan_flag == Flag::given &&
                                text::trimmed(row).find_first_of(" ,;") == text::npos;
    return may_hide_cells && row.find('\t') != text::npos ? '\t' : separator;
  }

  /// The first row no longer shows the table's width, since its last cells may be missing.
  void expect_empty_cells() {
    if (cursor_.separator() == ' ') return;
    std::size_t filled = 0;
    std::size_t narrowest = text::npos;
    text::first_row_where(cursor_, [&](std::string_view row) {
      const text::Width width = text::width_of(row, cursor_.separator());
      filled = std::max(filled, width.filled);
      narrowest = std::min(narrowest, width.cells);
      return false;
    });
    least_columns_ = std::max(least_columns_, filled);
    cursor_.keep_empty_rows(std::max<std::size_t>(std::min(least_columns_, narrowest), 1));
  }

  [[nodiscard]] std::vector<std::string> column_names() const {
    std::vector<std::string> names;
    if (declared_ || names_.line == 0) return names;
    text::any_cell(names_.text, cursor_.separator(), [&](std::string_view cell) {
      if (!cell.empty()) names.emplace_back(cell);
      return false;
    });
    return names;
  }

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
    return column >= std::max(least_columns_, columns_.value_or(0)) &&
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
  /// An empty cell before this column is no padding.
  std::size_t least_columns_ = 0;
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
