#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace truevec::perf {

/// Text, a number, or nothing.
struct Cell {
  Cell() = default;
  Cell(std::string words) : text(std::move(words)) {}
  Cell(std::string_view words) : text(words) {}
  Cell(const char* words) : text(words) {}
  /// Shown to four significant digits, or to the unit.
  Cell(double value);
  Cell(std::integral auto value) : text(std::to_string(value)), number(value) {}

  std::string text;
  std::optional<double> number;
};

struct Table {
  std::string title;
  /// What a reader needs in order to understand the figures.
  std::string note;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows = {};

  /// Throws if there is no column of that name.
  [[nodiscard]] std::size_t column(const std::string& name) const;
  /// A table for each set of rows that agree in the columns `by`, with those cells as its title.
  [[nodiscard]] std::vector<Table> split(const std::vector<std::string>& by) const;
  /// Whether column k holds only numbers, and so is aligned to the right.
  [[nodiscard]] bool is_numeric(std::size_t k) const;
};

/// A fraction as a percentage, to one decimal.
Cell percent(double fraction);

/// The fewest digits that read back as `value`.
std::string shortest_text(double value);

/// These keep text from being read as Markdown, or as HTML or SVG.
std::string escape_markdown(const std::string& text);
std::string escape_markup(const std::string& text);

std::string to_markdown(const Table& table);
std::string to_csv(const Table& table);
/// The table as "markdown", "csv" or "json", headed by the system's properties and their values.
std::string to_document(const std::string& format, const Table& system, const Table& table);

}  // namespace truevec::perf
