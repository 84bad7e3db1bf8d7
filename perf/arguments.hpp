#pragma once

// The lists that options take. Each parser throws std::invalid_argument, naming the bad word.

#include <span>
#include <string>
#include <vector>

#include "perf/case.hpp"

namespace truevec::perf {

/// "a, b, c".
std::string listed(std::span<const char* const> names);

/// The position of each word in `names`; "all" stands for every one.
std::vector<int> parse_choices(const std::vector<std::string>& words,
                               std::span<const char* const> names);

/// "96000", "1e6" or "2^20". "A..B" is a sweep: both ends, each power of two between them, and an
/// odd size between each pair of powers.
std::vector<std::size_t> parse_sizes(const std::vector<std::string>& words);

std::vector<std::ptrdiff_t> parse_strides(const std::vector<std::string>& words);

/// "1" for all three arrays, or "1:2:3".
std::vector<Offsets> parse_offsets(const std::vector<std::string>& words);

}  // namespace truevec::perf
