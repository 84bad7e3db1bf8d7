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

struct Layouts {
  Layout x{};
  Layout y{};
  Layout out{};
};

/// Scalars whose products need rounding, or wrap.
Scalars awkward_scalars(Type type);

/// The same bits, apart from the payloads of NaNs that `op` computes.
AssertionResult same_elements(Map op, Type type, const std::vector<Bits>& got,
                              const std::vector<Bits>& expected);
/// The same bits on an exact context, and within the slack on another.
AssertionResult same_result(const tv::Context& context, Bits got, const Expected& expected);

AssertionResult maps_right(tv::Context& context, const Data& data, const Layouts& layouts = {},
                           std::span<const Map> ops = all_maps);
/// With the output the very same view as x, then as y.
AssertionResult maps_right_in_place(tv::Context& context, const Data& data, const Layout& layout);

enum class Form { returned, written, both };

/// Data in place, with its truth at hand.
class Problem {
 public:
  Problem(tv::Context& context, const Data& data, const Truth& truth, const Layouts& layouts = {});

  /// Without `ops`, every reduction that the data has.
  AssertionResult reduces_right(Form form = Form::returned,
                                std::span<const Reduction> ops = {}) const;
  /// Cut at random into `pieces`, which go in any order to two accumulators that are then merged.
  [[nodiscard]] AssertionResult accumulates_right(int pieces, unsigned seed) const;

  Guarded x;
  Guarded y;
  Truth truth;

 private:
  [[nodiscard]] AssertionResult judge(Reduction op, Bits got, const char* how) const;

  tv::Context* context_;
  Layout out_;
  std::string label_;
};

/// Every reduction that the data has, in both forms.
AssertionResult reduces_right(tv::Context& context, const Data& data, const Layouts& layouts = {});

/// `call` throws a tv::Error with that code, whose message holds `words`.
AssertionResult fails_with(tv::ErrorCode code, const std::function<void()>& call,
                           std::string_view words = "");

}  // namespace test
