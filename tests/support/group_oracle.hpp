#pragma once

// The right answer for one group of a reduction with many outputs, worked out with no code of the
// library's.

#include <array>
#include <cstdint>

#include "tests/support/values.hpp"

namespace test {

struct Formula {
  Op op = Op::sum;
  Type type = Type::f32;
  Type out_type = Type::f32;
  bool skip_nan = false;
  double correction = 0;
};

/// Takes terms in the order of their indices, up to 2^28 of them. It may be read after each.
class GroupTruth {
 public:
  explicit GroupTruth(const Formula& formula) : formula_(formula) {}

  /// Starts the next group.
  void clear();
  /// `y` is ignored by a formula with one input.
  void add(Bits x, Bits y = 0, std::int64_t index = 0);
  /// One more term of a sum, in the type of the result.
  void add_old_value(Bits old);
  [[nodiscard]] Bits result() const;
  /// Whether the result is a sum of integers that its type cannot hold.
  [[nodiscard]] bool overflows() const;

  /// A sum of whole multiples of 2^`least`. Column c counts units of 2^(`least` + 32 c).
  struct Columns {
    static constexpr int least = -2 * 1074;
    static constexpr int count = 2 * (1074 + 1024) / 32 + 4;

    std::array<__int128, count> column{};
    /// All the others are zero.
    int first = count;
    int last = -1;
  };

 private:
  void add_extreme(Bits x, std::int64_t index);
  [[nodiscard]] Bits extreme() const;
  void add_pair(Bits x, Bits y);
  [[nodiscard]] Bits spread() const;
  [[nodiscard]] Bits weighted_mean() const;

  Formula formula_;
  std::int64_t count_ = 0;
  Columns sum_;
  Columns squares_;
  /// For the statistics of pairs.
  Columns y_sum_;
  Columns y_squares_;
  Columns products_;
  /// The IEEE sum of the terms that are not finite; 0 if there are none.
  double non_finite_ = 0;
  Bits best_ = 0;
  std::int64_t best_index_ = -1;
};

}  // namespace test
