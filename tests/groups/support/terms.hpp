#pragma once

// Seeded terms for one group.

#include <string_view>

#include "tests/support/data.hpp"
#include "tests/support/group_oracle.hpp"
#include "tests/support/random.hpp"

namespace test {

/// What the groups of one call are like. A hard group lies on a rounding boundary of its formula
/// and result type, or so near that bounds cannot tell the side.
enum class Mix {
  /// Everyday numbers.
  plain,
  /// One group in eight is hard.
  some_hard,
  all_hard,
  /// Each group has a kind of its own: hard, cancelling, subnormal, overflowing, not finite...
  varied,
};

inline constexpr std::array all_mixes{Mix::plain, Mix::some_hard, Mix::all_hard, Mix::varied};

std::string_view name(Mix mix);

/// Its name is that of the kind that was drawn.
Data make_terms(Mix mix, const Formula& formula, std::size_t size, Random& random);

}  // namespace test
