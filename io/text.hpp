#pragma once

// Reads .raw, .csv, .tsv and .txt, with the parts in text/. docs/cli.md lists what is accepted.

#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "io/format.hpp"
#include "io/shape.hpp"

namespace truevec::io {

/// The state of a command-line flag. Messages suggest only flags that the user could give.
enum class Flag { unavailable, absent, given };

struct TextOptions {
  /// Text has no element type of its own.
  Type type = Type::f32;
  /// `--type`. If it is absent, a note tells of digits that the default type drops.
  Flag type_flag = Flag::unavailable;
  /// `--header`, which says that a table's first row is names, whatever it holds.
  Flag header_flag = Flag::unavailable;
  /// `--skip-nan`, under which a cell that is empty or marks a missing value is NaN.
  Flag skip_nan_flag = Flag::unavailable;
  /// Whether a single row or column keeps both its axes.
  bool keeps_axes = false;
};

template <class... Rows>
std::variant<std::vector<typename Rows::Element>...> vector_of_any(const std::tuple<Rows...>&);

struct TextArray {
  /// Rows and columns, or one axis for a vector.
  Shape shape;
  /// Row after row.
  decltype(vector_of_any(detail::element_table)) values;
  /// The cells of the heading above a table, if it has one.
  std::vector<std::string> names;
  /// Each says where the reading was a judgement, as with a heading. Usually there are none.
  std::vector<std::string> notes;
};

/// Time and memory are linear in the text's size. An error names `path`, the line and the cause.
TextArray parse_text(std::string_view text, Format format, const TextOptions& options,
                     const std::string& path);

}  // namespace truevec::io
