#pragma once

// The right answers, worked out with no code of the library's.

#include <map>
#include <optional>
#include <vector>

#include "tests/support/calls.hpp"
#include "tests/support/data.hpp"

namespace test {

std::vector<Bits> true_map(Op op, const Data& data, Scalars scalars);

struct Expected {
  Type type = Type::i64;
  Bits bits = 0;
  /// How far ordinary floating-point arithmetic may stray: 0 where it too must give `bits`, and
  /// infinite where it may overflow on the way.
  double slack = 0;
  /// For a sum of integers that does not fit: the nearest double. `bits` are then its lowest.
  std::optional<double> too_large{};
};

/// Every reduction of some data, from big integers. Empty data has no extremes.
class Truth {
 public:
  explicit Truth(const Data& data);

  /// Throws for a reduction that the oracle has not worked out.
  const Expected& operator[](Op op) const;
  Expected& operator[](Op op);

 private:
  void add_real_sums(const Data& data);
  void add_integer_sums(const Data& data);
  void add_extremes(const Data& data);

  std::map<Op, Expected> results_;
};

}  // namespace test
