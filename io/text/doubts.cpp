// Signs that a table means something other than what would be read.

#include "io/text/dialect.hpp"
#include "io/text/layout.hpp"

namespace truevec::io::text {
namespace {

bool every_row(Cursor rows, auto test) {
  const auto fails = [&](std::string_view row) { return !is_blank(row) && !test(trimmed(row)); };
  return first_row_where(rows, fails).line == 0;
}

/// As "-1,5", "1,5E-03" or, for a whole number, "3".
bool has_decimal_comma(std::string_view row) {
  const std::size_t comma = row.find(',');
  return is_digits(trimmed(row.substr(0, comma), "+-")) &&
         (comma == npos || (is_digits(row.substr(comma + 1, 1)) && is_number(row)));
}

/// The separator may be inside one number to a line.
void doubt_separator(const Layout& table, Place first, const Source& source) {
  const char separator = table.rows.separator();
  const bool titled = table.heading.line != 0 && table.names.empty();
  if (separator == ',' && table.width == 2 && table.names.empty() && source.flags.decimal == 0 &&
      every_row(table.rows, has_decimal_comma)) {
    source.fail(first.line, excerpt(first.text),
                " may be two values or one; say --decimal . or --decimal ,");
  }
  const auto in_thousands = [&](std::string_view row) {
    return has_thousands(row.substr(0, row.find_first_of(separator == ',' ? "." : ".,")),
                         separator);
  };
  const bool unusual = table.heading.line != 0 || source.format != Format::txt;
  if ((separator == ' ' ? unusual : separator == ',' && titled) &&
      every_row(table.rows, in_thousands)) {
    source.fail(first.line, excerpt(first.text),
                " may be one number in thousands; if so remove the gaps, and if not name the "
                "--columns");
  }
  const auto is_numbered = [&](std::string_view row) {
    return is_digits(first_cell(row, separator));
  };
  if (titled && width_of(table.heading.text, separator).filled + 1 == table.width &&
      table.heading.line + 1 == first.line && every_row(table.rows, is_numbered)) {
    source.fail(table.heading.line,
                "the names are one fewer than the columns, so the first may "
                "hold row labels; choose the --columns by number");
  }
}

[[noreturn]] void refuse_first_row(Place first, const char* what, const Source& source) {
  source.fail(first.line, excerpt(first.text), " may be ", what,
              "; say --header to skip it, or --no-header if it is data");
}

/// A first row of numbers may be no data.
void doubt_first_row(const Layout& table, Place first, const Source& source) {
  const char separator = table.rows.separator();
  Cursor others = table.rows;
  others.find_row();
  others.next_line();
  if (!Cursor(others).find_row()) return;
  const auto refuse = [&](const char* what) { refuse_first_row(first, what, source); };

  std::size_t column = 0;
  const auto differs = [&](std::string_view cell) { return cell != std::to_string(column++); };
  if (!any_cell(first.text, separator, differs)) refuse("the names that pandas gives to columns");
  const auto is_numbered = [&](std::string_view row) {
    return is_digits(first_cell(row, separator));
  };
  if (table.width > 1 && !is_blank(first.text) && first_cell(first.text, separator).empty() &&
      every_row(others, is_numbered))
    refuse("names above row labels");
  if ((source.format == Format::txt || source.path == standard_stream) && table.width <= 2 &&
      is_digits(first_cell(first.text, ' '))) {
    std::size_t rows = 0;
    every_row(others, [&](std::string_view /*row*/) { return ++rows > 0; });
    if (trimmed(first.text) == concat(rows, table.width == 2 ? " 2" : ""))
      refuse("the count line of a .raw file");
  }
}

/// As in "shop,2023,2024". A word in a column of values is an error anyway.
void doubt_words(const Layout& table, Place first, const Source& source) {
  std::size_t column = 0;
  const auto is_unread_word = [&](std::string_view cell) {
    return std::ranges::count(table.chosen, column++) == 0 && is_name(unquoted(cell), source.flags);
  };
  if (any_cell(first.text, table.rows.separator(), is_unread_word))
    refuse_first_row(first, "the names of the columns", source);
}

/// Where the first column is text, a cell such as "# of calls" makes its row look like a comment.
void doubt_comments(const Layout& table, const Source& source) {
  const char separator = table.rows.separator();
  if (separator == ' ' || table.names.empty() || table.rows.rest().find('#') == npos) return;
  for (Cursor line = table.rows; !line.at_end(); line.next_line()) {
    const std::string_view text = line.rest_of_line();
    if (is_comment(text) && width_of(text, separator).cells == table.width &&
        any_cell(text, separator, is_number)) {
      source.fail(line.line(), excerpt(text),
                  " may be a comment or a row; remove it, or put its first cell in quotes");
    }
  }
}

/// With its label left out, a spreadsheet's last row would count everything twice.
void doubt_total(const Layout& table, const Source& source) {
  const auto is_total = [&](std::string_view row) {
    const std::string_view filled = trimmed(row, " \t,;");
    const std::string label =
        lower_case(std::string(unquoted(first_cell(filled, table.rows.separator()))));
    return label == "total" || label == "grand total" || label == "sum" || label == "all";
  };
  const Place total = first_row_where(table.rows, is_total);
  if (total.line == 0) return;
  Cursor below({total.text.end(), table.rows.rest().end()});
  if (below.find_row()) return;
  source.fail(total.line, excerpt(total.text),
              " may be the total of the other rows; remove it, or rename it");
}

}  // namespace

void raise_doubts(const Layout& table, const Source& source) {
  const Place first = first_row_where(table.rows, [](auto row) { return !is_blank(row); });
  const bool names_columns =
      !source.flags.columns.empty() || !table.keys.empty() || source.flags.partner;
  if (!names_columns && table.width > 1) doubt_separator(table, first, source);
  if (table.heading.line == 0 && !source.flags.header) doubt_first_row(table, first, source);
  if (table.names.empty() && !source.flags.header) doubt_words(table, first, source);
  if (std::ranges::count(table.chosen, 0) > 0) return;
  doubt_comments(table, source);
  if (std::ranges::count(table.keys, 0) == 0) doubt_total(table, source);
}

}  // namespace truevec::io::text
