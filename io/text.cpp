#include "io/text.hpp"

#include <algorithm>

#include "io/text/cells.hpp"
#include "io/text/key_numbers.hpp"
#include "io/text/layout.hpp"

namespace truevec::io {
namespace {

using text::Cursor;
using text::Source;

[[noreturn]] void fail_ragged(const Source& source, const Cursor& cursor, std::size_t cells,
                              const char* other, std::size_t columns) {
  const bool commas = cursor.separator() == ',' && source.flags.decimal == 0;
  source.fail(cursor.line(), "this row has ", cells, cells == 1 ? " value" : " values", ", but ",
              other, columns, commas ? source.advice("for decimal commas, say --decimal ,") : "",
              source.advice("--skip-lines N skips lines above the table"));
}

/// "N" or "ROWS COLUMNS".
Shape parse_count_line(text::Place header, const Source& source) {
  const std::string shown = excerpt(text::trimmed(header.text));
  Shape shape;
  bool too_large = false;
  const bool malformed = text::any_cell(header.text, ' ', [&](std::string_view cell) {
    if (shape.size() == 2 || !text::is_digits(cell)) return true;
    too_large = parse_number(cell, shape.emplace_back()) != Parsed::ok || too_large;
    return false;
  });
  if (malformed) {
    source.fail(header.line,
                "the header must be the number of values, or of rows and columns, but is ", shown,
                " (a file without a header needs the extension .txt or .csv)",
                source.advice("--skip-lines N skips lines above it"));
  }
  if (too_large || !checked_count(shape)) {
    source.fail(header.line, "the header ", shown, " gives more values than a file can hold");
  }
  return shape;
}

/// A count line, and then the values. The count is check enough for any words above it, and for a
/// vector, however it is spread over lines.
template <class T>
TextArray parse_counted(Cursor cursor, const Source& source) {
  if (!cursor.find_row()) fail(source.path, ": the file is empty");
  Cursor top = cursor;
  while (top.find_row() && text::is_name(text::first_cell(top.rest_of_line(), ' '), {}))
    top.next_line();
  if (!top.at_end()) cursor = top;
  const std::size_t count_line = cursor.line();
  const Shape shape = parse_count_line(cursor.place(), source);
  const std::size_t total = count(shape);
  const bool is_matrix = squeezed(shape).size() == 2;

  // The count line's word is not taken for how much memory to set aside.
  std::vector<T> values;
  values.reserve(std::min(total, cursor.rest().size() / 2 + 1));
  text::CellParser cells(source, 0, 0, false);
  std::size_t surplus_line = 0;
  for (cursor.next_line(); cursor.find_row(); cursor.next_line()) {
    std::size_t column = 0;
    cursor.skip_blanks();
    do {
      values.push_back(cells.take<T>(cursor, column++));
    } while (cursor.next_cell());
    if (is_matrix && column != shape[1])
      fail_ragged(source, cursor, column, "the header gives ", shape[1]);
    if (surplus_line == 0 && values.size() > total) surplus_line = cursor.line();
  }
  cells.check_marks(' ');
  if (values.size() != total) {
    source.fail(surplus_line != 0 ? surplus_line : count_line, "the header gives a count of ",
                total, ", but the file has ", values.size(),
                values.size() == 1 ? " value" : " values");
  }
  return {shape, std::move(values), {}, {}};
}

template <class T>
TextArray parse_table(const Cursor& top, const Source& source, bool keeps_digits) {
  const text::Layout table(top, source);
  if (source.has_flags) text::raise_doubts(table, source);
  const std::size_t columns = table.chosen.size();
  std::vector<std::size_t> places(table.width, text::npos);
  TextArray array;
  for (std::size_t place = 0; place < columns; ++place) {
    places[table.chosen[place]] = place;
    if (!table.names.empty()) array.names.push_back(table.names[table.chosen[place]]);
  }

  Cursor cursor = table.rows;
  cursor.find_row();
  text::CellParser cells(source, cursor.line(), table.width, !table.names.empty());
  text::KeyNumbers keys(table);
  std::vector<T> values;
  std::size_t done = 0;
  for (; cursor.find_row(); cursor.next_line(), done += columns) {
    if (values.size() < done + columns) values.resize(done + std::max<std::size_t>(columns, 4096));
    if (keeps_digits) array.written.resize(done + columns);
    const bool lacks_keys = keys.is_used() && text::is_blank(cursor.rest_of_line());
    std::size_t column = 0;
    cursor.skip_blanks();
    do {
      const std::size_t place = column < table.width ? places[column] : text::npos;
      // Separators may end a row.
      if (column == table.width && text::is_blank(cursor.rest_of_line())) break;
      if (place == text::npos) {
        keys.take(column, cursor.take_cell());
      } else {
        if (keeps_digits)
          array.written[done + place] = text::as_written(Cursor(cursor).take_cell());
        values[done + place] = cells.take<T>(cursor, column);
      }
      ++column;
    } while (cursor.next_cell());
    if (column != table.width) fail_ragged(source, cursor, column, "the table has ", table.width);
    if (keys.is_used()) keys.end_row(lacks_keys);
  }
  cells.check_marks(cursor.separator());
  values.resize(done);
  array.shape = {done / columns, columns};
  array.values = std::move(values);
  array.keys = std::move(keys).finish();
  return array;
}

}  // namespace

TextArray parse_text(std::string_view text, Format format, const TextOptions& options,
                     const std::string& path) {
  const Source source{path, format, options.type, options.flags.has_value(),
                      options.flags.value_or(TextFlags{})};
  Cursor cursor(text::checked_encoding(text, path));
  while (!cursor.at_end() && cursor.line() <= source.flags.skip_lines) cursor.next_line();
  TextArray array = with_type(options.type, [&]<class T>(T) {
    return format == Format::raw ? parse_counted<T>(cursor, source)
                                 : parse_table<T>(cursor, source, options.keeps_digits);
  });
  if (!options.keeps_axes && squeezed(array.shape).size() < 2) array.shape = {count(array.shape)};
  return array;
}

}  // namespace truevec::io
