#pragma once

// Assertions that run operations and compare them with the oracle. Each stops at the first wrong
// result and says what it was.

#include <gtest/gtest.h>

#include <functional>
#include <span>
#include <string_view>

#include "tests/support/guarded.hpp"
#include "tests/support/oracle.hpp"
#include "truevec/error.hpp"

namespace test {

using testing::AssertionResult;

struct Arrangements {
  Arrangement x{};
  Arrangement y{};
  Arrangement out{};
};

/// Scalars whose products need rounding, or wrap.
Scalars awkward_scalars(Type type);

/// The same bits, apart from the payloads of NaNs that `op` computes.
AssertionResult same_elements(Op op, Type type, const std::vector<Bits>& got,
                              const std::vector<Bits>& expected);
/// The same bits on an exact context, and within the slack on another.
AssertionResult same_result(const tv::Context& context, Bits got, const Expected& expected);

AssertionResult maps_right(tv::Context& context, const Data& data,
                           const Arrangements& arrangements = {},
                           std::span<const Op> ops = all_maps);
/// With the output the very same view as x, then as y.
AssertionResult maps_right_in_place(tv::Context& context, const Data& data,
                                    const Arrangement& arrangement);

/// Which overload of a reduction is called.
enum class Delivery { returned, written, both };

/// Data in place, with its truth at hand.
class Problem {
 public:
  Problem(tv::Context& context, const Data& data, const Truth& truth,
          const Arrangements& arrangements = {});

  /// Without `ops`, every reduction that the data has.
  AssertionResult reduces_right(Delivery delivery = Delivery::returned,
                                std::span<const Op> ops = {}) const;
  /// Cut at random into `pieces`, which go in any order to two accumulators that are then merged.
  [[nodiscard]] AssertionResult accumulates_right(int pieces, unsigned seed) const;

  Guarded x;
  Guarded y;
  Truth truth;

 private:
  [[nodiscard]] AssertionResult overflows(Op op, Delivery delivery) const;
  [[nodiscard]] AssertionResult judge(Op op, Bits got, const char* how) const;

  tv::Context* context_;
  Arrangement out_;
  std::string label_;
};

/// Every reduction that the data has, both returned and written.
AssertionResult reduces_right(tv::Context& context, const Data& data,
                              const Arrangements& arrangements = {});

/// `call` throws a tv::Error with that code, whose message holds `words`.
AssertionResult fails_with(tv::ErrorCode code, const std::function<void()>& call,
                           std::string_view words = "");

}  // namespace test
