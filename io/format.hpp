#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace truevec::io {

enum class Format { raw, csv, tsv, txt, npy };

/// What stands between the values of a row when text is written.
constexpr char usual_separator(Format format) {
  return format == Format::csv ? ',' : format == Format::tsv ? '\t' : ' ';
}

/// The path that stands for a table on standard input or output.
inline constexpr std::string_view standard_stream = "-";

/// The format that the path's extension names, in any case. A device such as /dev/stdout is `raw`.
std::optional<Format> known_format(const std::string& path);

/// The same, but throws for any other path.
Format format_of(const std::string& path);

/// The text with its ASCII letters in lower case.
std::string lower_case(std::string text);

}  // namespace truevec::io
