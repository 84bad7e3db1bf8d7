#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/error.hpp"

namespace truevec::io::text {

/// Errors and notes about one file, each led by its path and a line.
struct Report {
  std::string path;
  std::vector<std::string> notes = {};

  template <class... Parts>
  [[noreturn]] void fail(std::size_t line, const Parts&... parts) const {
    io::fail(path, ": line ", line, ": ", parts...);
  }

  template <class... Parts>
  void note(std::size_t line, const Parts&... parts) {
    notes.push_back(concat(path, ": line ", line, ": ", parts...));
  }
};

}  // namespace truevec::io::text
