#pragma once

// Reads .raw, .csv and .tsv. docs/cli.md lists what is accepted.

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/format.hpp"
#include "io/layout.hpp"

namespace truevec::io {

struct TextArray {
  /// One axis for a single row or column, else two.
  Shape shape;
  /// Row after row.
  std::variant<std::vector<float>, std::vector<double>, std::vector<std::int32_t>,
               std::vector<std::int64_t>, std::vector<float16>>
      values;
  /// Says where the reading was a judgement, as with a heading. Usually empty.
  std::string note;
};

/// Time and memory are linear in the text's size. An error names `path`, the line and the cause.
TextArray parse_text(std::string_view text, Format format, Type type, const std::string& path);

}  // namespace truevec::io
