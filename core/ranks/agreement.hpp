#pragma once

#include <algorithm>

#include "truevec/detail/ranks.hpp"

namespace truevec::detail {

/// As the public `agree`. The same collective takes the maximum of each of `greatest`, which `work`
/// may set.
void agree(const Ranks& ranks, std::span<std::int64_t> greatest,
           const std::function<std::vector<std::int64_t>()>& work);

/// The most words in one collective, which bounds the memory that widely spread sums take.
inline constexpr std::size_t batch_words = std::size_t{1} << 22;

inline void combine_in_batches(const Ranks& ranks, std::span<std::int64_t> words, Combine how) {
  for (std::size_t first = 0; first < words.size(); first += batch_words)
    ranks.combine(words.subspan(first, std::min(batch_words, words.size() - first)), how);
}

}  // namespace truevec::detail
