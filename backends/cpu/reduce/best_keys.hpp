#pragma once

// The two vector loops that find an extreme in a block. `rank` gives each element an unsigned key,
// of which the greatest is the best.

#include <algorithm>

namespace truevec::detail {

template <class T>
auto best_key(const T* x, int count, const auto& rank) {
  decltype(rank(*x)) best = 0;
  for (int i = 0; i < count; ++i) best = std::max(best, rank(x[i]));
  return best;
}

/// Of the elements with this key, of which there must be one. A mask takes the place of a choice,
/// which g++ would leave scalar.
template <class T, class Key>
int first_place(const T* x, int count, const auto& rank, Key key) {
  Key place = ~Key{0};
  for (int i = 0; i < count; ++i)
    place = std::min(place, static_cast<Key>(i) | (Key{0} - Key{rank(x[i]) != key}));
  return static_cast<int>(place);
}

}  // namespace truevec::detail
