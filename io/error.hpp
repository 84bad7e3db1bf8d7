#pragma once

#include <cstddef>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace truevec::io {

/// A failure whose message is written for the person who gave the file or the command.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The parts in a row, each as a stream prints it.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(concat(parts...));
}

/// The start of some text from a file, in quotes, and harmless to a terminal.
std::string excerpt(std::string_view text, std::size_t longest = 48);

/// "a, b or c", with the given conjunction.
std::string listed(const std::vector<std::string>& items, std::string_view conjunction);

}  // namespace truevec::io
