#include "perf/arguments.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string_view>

namespace truevec::perf {
namespace {

constexpr std::int64_t largest = std::int64_t{1} << 40;

std::int64_t parse_whole(std::string_view word, std::int64_t lowest) {
  const bool power = word.starts_with("2^");
  double value = 0;
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data() + (power ? 2 : 0), end, value);
  if (power) value = std::exp2(value);
  if (error != std::errc{} || stop != end || value != std::floor(value) || value < lowest ||
      value > largest) {
    throw std::invalid_argument("'" + std::string(word) + "' is not a whole number from " +
                                (lowest == -largest ? "-2^40" : std::to_string(lowest)) +
                                " to 2^40");
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace

std::vector<std::size_t> parse_sizes(const std::vector<std::string>& words) {
  std::vector<std::size_t> sizes;
  for (const std::string_view word : words) {
    const std::size_t dots = word.find("..");
    sizes.push_back(parse_whole(word.substr(0, dots), 1));
    if (dots == word.npos) continue;
    const std::size_t last = parse_whole(word.substr(dots + 2), sizes.back() + 1);
    for (std::size_t power = 1; power < last; power *= 2) {
      for (const std::size_t size : {power, power * 10 / 7 | 1}) {
        if (size > sizes.back() && size < last) sizes.push_back(size);
      }
    }
    sizes.push_back(last);
  }
  return sizes;
}

std::vector<std::ptrdiff_t> parse_strides(const std::vector<std::string>& words) {
  std::vector<std::ptrdiff_t> strides;
  for (const std::string& word : words) {
    if (strides.emplace_back(parse_whole(word, -largest)) == 0) {
      throw std::invalid_argument("a stride of 0 cannot be timed");
    }
  }
  return strides;
}

std::vector<Offsets> parse_offsets(const std::vector<std::string>& words) {
  std::vector<Offsets> all;
  for (std::string_view word : words) {
    const auto colons = std::count(word.begin(), word.end(), ':');
    if (colons != 0 && colons != 2) {
      throw std::invalid_argument("'" + std::string(word) + "' is not one number or x:y:out");
    }
    for (std::size_t& offset : all.emplace_back()) {
      const std::size_t colon = word.find(':');
      offset = parse_whole(word.substr(0, colon), 0);
      if (colon != word.npos) word.remove_prefix(colon + 1);
    }
  }
  return all;
}

}  // namespace truevec::perf
