#pragma once

// The lists that options take. Each parser throws std::invalid_argument, naming the bad word.

#include <stdexcept>
#include <string>
#include <vector>

#include "perf/harness/case.hpp"

namespace truevec::perf {

/// "a, b, c", or with another separator.
template <class Values>
std::string listed(const Values& values, const char* separator = ", ") {
  std::string text;
  for (const auto& value : values) text.append(text.empty() ? "" : separator).append(name(value));
  return text;
}

/// Those of `values` that the words name; "all" stands for every one.
template <class T>
std::vector<T> parse_choices(const std::vector<std::string>& words, const std::vector<T>& values) {
  std::vector<T> chosen;
  for (const std::string& word : words) {
    const std::size_t before = chosen.size();
    for (const T& value : values) {
      if (word == name(value) || word == "all") chosen.push_back(value);
    }
    if (chosen.size() == before) {
      throw std::invalid_argument("'" + word + "' is not one of " + listed(values));
    }
  }
  return chosen;
}

/// "96000", "1e6" or "2^20". "A..B" is a sweep: both ends, each power of two between them, and an
/// odd size between each pair of powers.
std::vector<std::size_t> parse_sizes(const std::vector<std::string>& words);

std::vector<std::ptrdiff_t> parse_strides(const std::vector<std::string>& words);

/// "1" for all three arrays, or "1:2:3".
std::vector<Offsets> parse_offsets(const std::vector<std::string>& words);

}  // namespace truevec::perf
