#pragma once

// Calls with many outputs as descriptions, and each worked out on the host as a Task.

#include <functional>
#include <optional>

#include "tests/groups/support/arrays.hpp"
#include "tests/groups/support/terms.hpp"
#include "truevec/detail/calls.hpp"

namespace test {

using tv::detail::By;
using tv::detail::RawArray;

struct Grouping {
  By by = By::everything;
  /// Axes, offsets, keys, or the begins of windows and then their ends.
  Numbers numbers{};
  /// For groups of rows.
  std::int64_t groups = 1;
  std::string name{};
  Type index_type = Type::i64;
  Arrangement arrangement{};
  std::optional<std::int64_t> window_length{};
};

Grouping by_axes(Numbers axes);
Grouping by_segments(Numbers offsets, std::string name = "listed");
Grouping by_keys(Numbers keys, std::int64_t groups, std::string name = "listed");
Grouping by_window(std::int64_t length, std::int64_t rows);
Grouping by_windows(Numbers begins, const Numbers& ends);

/// Without the reduced axes, or with extent 1 along them.
Numbers result_shape(const Numbers& shape, const Grouping& grouping, bool keep_axes = false);

/// What a call's arrays hold: the values listed in C order, or else seeded ones.
struct Contents {
  Mix mix = Mix::varied;
  Bits seed = 1;
  std::vector<Bits> x{};
  std::vector<Bits> y{};
  /// What the output holds before `index_add`.
  std::vector<Bits> old{};
  /// If not, seeded integers are made so small that their sums fit.
  bool may_overflow = false;
};

/// Drops low bits of an integer, until a sum of `count` such terms fits the result.
Bits tamed(Bits bits, Type type, const Formula& formula, const Contents& contents,
           std::size_t count);

struct Reduction {
  Formula formula;
  Layout x;
  Layout y;
  Layout out;
  Grouping grouping;
  Contents contents{};
  /// As `index_add`.
  bool onto = false;
};

/// With every array in C order.
Reduction reduction(const Formula& formula, const Numbers& shape, Grouping grouping,
                    Contents contents = {});
Reduction index_add(Type type, Type out_type, const Numbers& shape, Grouping keys,
                    Contents contents = {});

struct Scan {
  Type type;
  Type out_type;
  Layout x;
  /// Without one, in place.
  std::optional<Layout> out;
  std::optional<std::int64_t> axis;
  Contents contents{};
  /// Segments or keys, along axis 0.
  Grouping grouping{};
  bool skip_nan = false;
};

struct Map {
  Op op;
  Type type;
  Layout x;
  Layout y;
  /// Without one, onto x.
  std::optional<Layout> out;
  Bits seed = 1;
};

/// One of something for each array of a call.
template <class T>
struct Arguments {
  T x;
  T y;
  T indices;
  T out;
};

/// A call, what its arrays hold before it, and what its output must hold afterwards.
struct Task {
  std::string label;
  Arguments<Image> arrays;
  Image wanted;
  std::function<void(tv::Context&, const Arguments<RawArray>&)> call;
  /// More about an output, given its number in C order.
  std::function<std::string(std::int64_t)> explain;
  /// Elementwise arithmetic may give any NaN for another.
  bool any_nan = false;
  /// Whether the call must fail, because some sum of integers does not fit.
  bool overflows = false;
  /// Whether the output holds terms before the call.
  bool overwrites_terms = false;
};

Task work_out(const Reduction& reduction);
Task work_out(const Scan& scan);
Task work_out(const Map& map);

}  // namespace test
