#pragma once

// Formulas, layouts and groupings, in full or drawn at random.

#include "tests/groups/support/tasks.hpp"

namespace test {

/// Each reduction and statistic, with each element type and each result type that it takes.
const std::vector<Formula>& all_formulas();
/// The result types of `cumsum` and `index_add`.
std::vector<Type> running_types(Type type);

/// The formula with or without `skip_nan`, and with any correction that it takes.
Formula with_any_options(Formula formula, Random& random);
Formula any_formula(Random& random);

/// With `least_rank` to five axes and at most `most` elements. Now and then it is empty.
Numbers any_shape(Random& random, int least_rank, std::int64_t most);

enum class Role { input, output };

/// Transposed, sliced, reversed, misaligned, in any memory; an input may have strides of 0.
Layout any_layout(Random& random, const Numbers& extents, Role role);
/// A shape that broadcasts to this one.
Numbers any_part_of(Random& random, Numbers shape);
Grouping any_axes(Random& random, std::size_t rank);

/// How rows fall into groups.
enum class Skew {
  /// In turn, so that sizes differ by at most one.
  even,
  uniform,
  zipf,
  /// One group has every row.
  one_group,
  /// One has nine tenths.
  one_giant,
  /// Neighbours have the same key, in runs of about 40.
  runs,
};

inline constexpr std::array all_skews{Skew::even,      Skew::uniform,   Skew::zipf,
                                      Skew::one_group, Skew::one_giant, Skew::runs};

/// As `int32_t` or `int64_t`. With `leave_out`, some rows are in no group.
Grouping make_groups(Random& random, By by, Skew skew, std::int64_t rows, std::int64_t groups,
                     bool leave_out = false);

/// Of one length, or with listed bounds: trailing, expanding, or uneven with gaps and repeats.
Grouping make_windows(Random& random, std::int64_t rows, std::int64_t longest);

/// The same call with every array, indices too, in a layout drawn at random.
Reduction with_any_layouts(Reduction reduction, Random& random);

}  // namespace test
