#include "io/text/layout.hpp"

#include <numeric>

#include "io/number.hpp"
#include "io/text/dialect.hpp"

namespace truevec::io::text {
namespace {

/// Under any separator, since that is not known yet. "NA 1 2" does, but "Run 2" is a title.
bool holds_number(std::string_view line, const TextFlags& flags) {
  const auto number = [](std::string_view cell) { return is_number(unquoted(cell)); };
  const auto word = [&](std::string_view cell) {
    return !number(cell) && !is_missing(cell, flags) && !is_quoted(cell);
  };
  return (!any_cell(line, ' ', word) && any_cell(line, ' ', number)) ||
         std::ranges::any_of(std::string_view(",;\t"),
                             [&](char separator) { return any_cell(line, separator, number); });
}

/// Whether an option asks for one of its cells by name.
bool has_wanted_name(std::string_view line, const TextFlags& flags) {
  const auto is_wanted = [&](std::string_view cell) {
    const std::string name = text_of(cell);
    return is_name(name, flags) &&
           (std::ranges::count(flags.columns, name) > 0 ||
            std::ranges::count(flags.keys, name) > 0 || flags.partner == name);
  };
  return std::ranges::any_of(std::string_view(",;\t "),
                             [&](char separator) { return any_cell(line, separator, is_wanted); });
}

/// R and pandas quote every name, or leave the first one empty above their row labels.
bool are_numeric_names(std::string_view line, std::string_view next, char separator) {
  const auto is_bare = [](std::string_view cell) { return !cell.empty() && !is_quoted(cell); };
  const auto is_bare_number = [](std::string_view cell) { return is_number(cell); };
  if (!any_cell(line, separator, is_bare) && any_cell(next, separator, is_bare_number)) {
    // A comma is reason enough for quotes.
    const auto has_comma = [](std::string_view cell) { return cell.find(',') != npos; };
    return width_of(line, separator).filled > 0 && !any_cell(line, separator, has_comma);
  }
  int column = -1;
  const auto differs = [&](std::string_view cell) {
    return cell != (column++ < 0 ? "" : std::to_string(column - 1));
  };
  return !any_cell(line, separator, differs) && column > 0;
}

}  // namespace

Layout::Layout(Cursor top, const Source& source) : rows(top) {
  if (!top.find_row()) fail(source.path, ": the file is empty");
  Place above;
  Cursor first = top;
  if (source.flags.header == true) {
    above = first.place();
    first.next_line();
  }
  // Years may stand among names, which an option then shows by asking for one of the words.
  for (bool is_named = false; first.find_row() && source.flags.header == std::nullopt;
       first.next_line()) {
    const std::string_view line = first.rest_of_line();
    is_named = is_named || has_wanted_name(above.text, source.flags);
    if (holds_number(line, source.flags) && (is_named || !has_wanted_name(line, source.flags)))
      break;
    above = first.place();
  }
  // Without any number, a second line may still be a row of missing values.
  if (first.at_end() && above.line != top.line()) {
    above = top.place();
    (first = top).next_line();
    first.find_row();
  }
  if (first.at_end())
    source.fail(above.line, excerpt(above.text), " is not a number, and no numbers follow");
  rows.set_separator(separator_of(first.rest_of_line(), above.text, source));
  read_heading(first.place(), source);

  width = !names.empty() ? names.size() : width_of(first.rest_of_line(), rows.separator()).filled;
  if (source.skips_nan() && names.empty()) {
    // The last cells of the first row may be missing.
    first_row_where(rows, [&](std::string_view row) {
      width = std::max(width, width_of(row, rows.separator()).filled);
      return false;
    });
  }
  width = std::max<std::size_t>(width, 1);
  if (heading.line == 0 && width == 1) rows.find_row();
  if (source.has_flags) rows.keep_empty_rows(width, source.skips_nan() && width > 1);
  choose(source);
}

/// A title is one cell above a wider table. Where blanks separate, it is any other number of words.
void Layout::read_heading(Place row, const Source& source) {
  const char separator = rows.separator();
  const Width below = width_of(row.text, separator);
  const auto name = [&](std::string_view cell) { return is_name(unquoted(cell), source.flags); };
  for (Cursor line = rows; source.flags.header != false && line.find_row(); rows = line) {
    const Place here = line.place();
    line.next_line();
    const std::size_t filled = width_of(here.text, separator).filled;
    const bool is_above = here.line < row.line;
    // R leaves out the name of its row labels, and quotes those.
    const bool over_labels = filled + 1 == below.filled &&
                             is_quoted(first_cell(here.text, separator)) &&
                             is_quoted(first_cell(row.text, separator));
    const bool is_title =
        is_above && source.flags.header == std::nullopt && !over_labels &&
        (separator == ' ' ? filled != below.filled : filled == 1 && below.filled > 1);
    const bool is_names =
        is_above ? source.flags.header == true || any_cell(here.text, separator, name)
                 : are_numeric_names(
                       here.text, first_row_where(line, [](auto) { return true; }).text, separator);
    if (!is_title && !is_names) return;
    heading = here;
    if (is_title) continue;
    rows = line;
    if (over_labels) names.emplace_back();
    return read_names(first_row_where(rows, [](auto) { return true; }), source);
  }
}

void Layout::read_names(Place row, const Source& source) {
  any_cell(heading.text, rows.separator(), [&](std::string_view cell) {
    names.push_back(text_of(cell));
    return false;
  });
  const std::size_t filled = width_of(row.text, rows.separator()).filled;
  while (names.size() > std::max<std::size_t>(filled, 1) && names.back().empty()) names.pop_back();
  if (names.size() >= filled) return;
  source.fail(
      heading.line, "the names are fewer than the ", filled,
      " values of the first row, so that may hold row labels or decimal commas",
      source.advice("say --decimal, or skip the line with --skip-lines and choose --columns"));
}

std::vector<std::size_t> Layout::find(const std::vector<std::string>& wanted, const char* option,
                                      const Source& source) const {
  std::vector<std::size_t> found;
  for (const std::string& name : wanted) {
    const auto namesakes = std::ranges::count(names, name);
    std::size_t number = 1 + (std::ranges::find(names, name) - names.begin());
    if (namesakes > 1)
      fail(source.path, ": several columns are named ", excerpt(name), "; give ", option,
           " their numbers");
    if (namesakes == 0 && (parse_number(name, number) != Parsed::ok || number - 1 >= width)) {
      fail(source.path, ": there is no column ", excerpt(name), "; ", option,
           " takes numbers from 1 to ", width,
           names.empty() ? ", or names with --header"
                         : ", or the names in " + excerpt(heading.text, 200));
    }
    if (std::ranges::count(found, number - 1) > 0) fail(option, " names ", excerpt(name), " twice");
    found.push_back(number - 1);
  }
  return found;
}

void Layout::choose(const Source& source) {
  const TextFlags& flags = source.flags;
  chosen = find(flags.columns, "--columns", source);
  if (chosen.empty()) {
    // Data frames leave the names of their row labels empty.
    const auto named = std::ranges::find_if_not(names, &std::string::empty);
    const std::size_t labels = named == names.end() ? 0 : named - names.begin();
    chosen.resize(width - labels);
    std::iota(chosen.begin(), chosen.end(), labels);
  }
  keys = find(flags.keys, "--by", source);
  std::erase_if(chosen, [&](std::size_t column) { return std::ranges::count(keys, column) > 0; });
  std::vector<std::size_t> partner;
  if (flags.partner) {
    partner = find({*flags.partner}, "the option", source);
    if (std::ranges::count(keys, partner[0]) > 0)
      fail(source.path, ": ", excerpt(*flags.partner), " cannot be both a key and numbers");
    std::erase(chosen, partner[0]);
  }
  if (chosen.empty()) fail(source.path, ": no column is left for the values");
  chosen.insert(chosen.end(), partner.begin(), partner.end());
}

}  // namespace truevec::io::text
