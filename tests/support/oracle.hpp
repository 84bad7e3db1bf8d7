#pragma once

// The right answers, worked out with no code of the library's.

#include <array>
#include <vector>

#include "tests/support/calls.hpp"
#include "tests/support/data.hpp"

namespace test {

std::vector<Bits> true_map(Map op, const Data& data, Scalars scalars);

struct Expected {
  Type type = Type::i64;
  Bits bits = 0;
  /// How far ordinary floating-point arithmetic may stray: 0 where it too must give `bits`, and
  /// infinite where it may overflow on the way.
  double slack = 0;
};

/// Every reduction of some data, from big integers. Empty data has no extremes.
class Truth {
 public:
  explicit Truth(const Data& data);

  const Expected& operator[](Reduction op) const { return results_[static_cast<std::size_t>(op)]; }
  Expected& operator[](Reduction op) { return results_[static_cast<std::size_t>(op)]; }

 private:
  void add_real_sums(const Data& data);
  void add_integer_sums(const Data& data);
  void add_extremes(const Data& data);

  std::array<Expected, 9> results_;
};

}  // namespace test
