#pragma once

// The header of NumPy's .npy format, versions 1 to 3.

#include <cstddef>
#include <string>

#include "io/file.hpp"
#include "io/shape.hpp"

namespace truevec::io {

struct NpyHeader {
  /// Its type is the narrowest of ours that holds the values.
  ArrayInfo info;
  /// What they are stored as, such as "f8" or "u1".
  std::string_view code;
  /// Whether the values' byte order is not this machine's.
  bool swapped = false;
  /// Where the values start.
  std::size_t offset = 0;
};

inline std::size_t size_of_code(std::string_view code) { return code[1] - '0'; }

/// Calls `action` with a zero of the type that a header's code stands for.
void with_code(std::string_view code, auto&& action) {
  if (const auto type = type_named(code, &ElementFacts::npy_code)) return with_type(*type, action);
  if (code == "i1") return action(std::int8_t{});
  if (code == "i2") return action(std::int16_t{});
  if (code == "u2") return action(std::uint16_t{});
  code == "u4" ? action(std::uint32_t{}) : action(std::uint8_t{});
}

/// Throws unless the file holds exactly the values that its header describes.
NpyHeader read_npy_header(const InputFile& file);

/// What comes before values in this machine's byte order.
std::string npy_header(const ArrayInfo& info);

}  // namespace truevec::io
