#include "perf/output/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace truevec::perf {
namespace {

template <class... Format>
std::string number_text(double value, Format... format) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, format...).ptr};
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// The heading and the rows, each passed through `escape`.
std::vector<std::vector<std::string>> texts(const Table& table,
                                            std::string (*escape)(const std::string&)) {
  std::vector<std::vector<std::string>> lines(1);
  for (const std::string& column : table.columns) lines[0].push_back(escape(column));
  for (const auto& row : table.rows) {
    auto& line = lines.emplace_back(table.columns.size());
    for (std::size_t k = 0; k < row.size(); ++k) line.at(k) = escape(row[k].text);
  }
  return lines;
}

}  // namespace

Cell::Cell(double value) : number(value) {
  const bool to_the_unit = std::abs(value) >= 1e3 && std::abs(value) < 1e9;
  text = to_the_unit ? number_text(value, std::chars_format::fixed, 0)
                     : number_text(value, std::chars_format::general, 4);
}

std::size_t Table::column(const std::string& name) const {
  const auto found = std::find(columns.begin(), columns.end(), name);
  if (found == columns.end()) throw std::logic_error("no column '" + name + "' in " + title);
  return found - columns.begin();
}

std::vector<Table> Table::split(const std::vector<std::string>& by) const {
  std::vector<Table> parts;
  for (const auto& row : rows) {
    std::string key;
    for (const std::string& heading : by) {
      const std::string& text = row.at(column(heading)).text;
      key.append(key.empty() || text.empty() ? "" : ", ").append(text);
    }
    auto part =
        std::find_if(parts.begin(), parts.end(), [&](const Table& t) { return t.title == key; });
    if (part == parts.end()) part = parts.insert(part, {key, note, columns});
    part->rows.push_back(row);
  }
  return parts;
}

bool Table::is_numeric(std::size_t k) const {
  const auto is_text = [&](const auto& row) {
    return k < row.size() && !row[k].number && !row[k].text.empty();
  };
  return std::none_of(rows.begin(), rows.end(), is_text);
}

Cell percent(double fraction) { return std::round(fraction * 1000) / 10; }

std::string shortest_text(double value) { return number_text(value); }

std::string escape_markdown(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '|' || c == '<' || c == '\\') escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

std::string escape_markup(const std::string& text) {
  std::string escaped;
  for (const char c : text) escaped += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  return escaped;
}

std::string to_markdown(const Table& table) {
  auto lines = texts(table, escape_markdown);
  lines.insert(lines.begin() + 1, std::vector<std::string>(table.columns.size(), "---"));
  for (std::size_t k = 0; k < table.columns.size(); ++k) {
    const bool right = table.is_numeric(k);
    std::size_t width = 0;
    for (const auto& line : lines) width = std::max(width, line[k].size());
    lines[1][k] = std::string(width - 1, '-') + (right ? ':' : '-');
    for (auto& line : lines)
      line[k].insert(right ? 0 : line[k].size(), width - line[k].size(), ' ');
  }

  std::string text;
  for (const auto& line : lines) {
    for (const std::string& field : line) text.append("| ").append(field).append(" ");
    text += "|\n";
  }
  return text;
}

std::string to_csv(const Table& table) {
  std::string text;
  for (const auto& line : texts(table, csv_field)) {
    for (const std::string& field : line) text.append(field).append(",");
    text.back() = '\n';
  }
  return text;
}

}  // namespace truevec::perf
