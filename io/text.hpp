#pragma once

// Reads .raw, .csv, .tsv and .txt, with the parts in text/. docs/cli.md lists what is accepted.

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "io/format.hpp"
#include "io/keys.hpp"
#include "io/shape.hpp"

namespace truevec::io {

/// What the command line's options say of its text inputs.
struct TextFlags {
  /// Whether a table's first row is names, if the user said.
  std::optional<bool> header{};
  std::size_t skip_lines = 0;
  /// Names, or numbers from 1. None stands for all but row labels.
  std::vector<std::string> columns{};
  /// The same for the columns that are keys, and so no values.
  std::vector<std::string> keys{};
  /// A column that each of the others is paired with, such as their weights. It is read last.
  std::optional<std::string> partner{};
  /// Marks of a missing value, beside the usual ones.
  std::vector<std::string> missing{};
  /// A point or a comma; 0 if the user did not say.
  char decimal = 0;
  /// Whether a missing value is NaN. Nothing if the command has no such option.
  std::optional<bool> skip_nan{};
};

struct TextOptions {
  /// Text has no element type of its own.
  Type type = Type::f32;
  /// With these, a table that has two likely readings is refused, and the message names the option
  /// that decides. Without, the reader cannot be told, and takes it as the labs' libwb does.
  std::optional<TextFlags> flags{};
  /// Whether a single row or column keeps both its axes.
  bool keeps_axes = false;
  bool keeps_digits = false;
};

/// A number as it was written, and half a unit of its last digit.
struct Written {
  long double value;
  long double margin;
};

template <class... Rows>
std::variant<std::vector<typename Rows::Element>...> vector_of_any(const std::tuple<Rows...>&);

struct TextArray {
  /// Rows and columns, or one axis for a vector.
  Shape shape;
  /// Row after row.
  decltype(vector_of_any(detail::element_table)) values;
  /// Of the columns that were read, if the table has names.
  std::vector<std::string> names;
  /// For each value, under `keeps_digits`.
  std::vector<Written> written;
  Keys keys{};
};

/// Time and memory are linear in the text's size. An error names `path`, the line and the cause.
TextArray parse_text(std::string_view text, Format format, const TextOptions& options,
                     const std::string& path);

}  // namespace truevec::io
