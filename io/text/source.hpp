#pragma once

#include <string>

#include "io/error.hpp"
#include "io/text.hpp"

namespace truevec::io::text {

/// A file that is being read: its path, for errors, and how the user asked for it to be read.
struct Source {
  std::string path;
  Format format;
  Type type;
  /// Whether the user could have given `flags`.
  bool has_flags;
  TextFlags flags;

  template <class... Parts>
  [[noreturn]] void fail(std::size_t line, const Parts&... parts) const {
    io::fail(path, ": line ", line, ": ", parts...);
  }

  /// The end of a message, if it names an option that the user has.
  template <class... Parts>
  [[nodiscard]] std::string advice(const Parts&... parts) const {
    return has_flags ? concat("; ", parts...) : "";
  }

  [[nodiscard]] bool skips_nan() const { return flags.skip_nan.value_or(false); }
};

}  // namespace truevec::io::text
