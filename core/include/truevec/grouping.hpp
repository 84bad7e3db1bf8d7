#pragma once

// Which elements a reduction takes together. A row is everything under one index of the first axis.

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>

#include "truevec/detail/elements.hpp"
#include "truevec/detail/raw_array.hpp"

namespace truevec {
namespace detail {

enum class By { everything, axes, segments, keys, windows };

/// Any grouping, as plain data.
struct RawGrouping {
  By by = By::everything;
  std::span<const std::int64_t> axes{};
  /// Offsets, keys, or the rows at which windows begin.
  RawView indices{};
  Type index_type = Type::i64;
  RawView ends{};
  Type end_type = Type::i64;
  /// Of every window. With it, there are no indices or ends.
  std::optional<std::int64_t> window_length{};

  [[nodiscard]] bool has_indices() const { return by > By::axes && !window_length; }
};

/// A grouping of rows that an array of `int32_t` or `int64_t` describes.
template <By Kind>
class RowGrouping {
 public:
  template <IndexVector Indices>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): no grouping is an array
  explicit RowGrouping(Indices&& indices)
      : grouping_{Kind, {}, raw(indices), type_of<ElementOf<Indices>>} {}

  friend RawGrouping raw_grouping(const RowGrouping& rows) { return rows.grouping_; }

 private:
  RawGrouping grouping_;
};

}  // namespace detail

/// The axes to reduce, as in `Axes{0, 2}`; negative ones count from the end. The output has the
/// other axes, and may keep these with extent 1.
class Axes {
 public:
  template <std::integral... Numbers>
  explicit Axes(Numbers... axes) : axes_(axes...) {}
  explicit Axes(const detail::PerAxis& axes) : axes_(axes) {}

  friend detail::RawGrouping raw_grouping(const Axes& axes) {
    return {detail::By::axes, axes.axes_.numbers()};
  }

 private:
  detail::PerAxis axes_;
};

/// `Segments{offsets}`: row i of the output takes the rows from offsets[i] up to offsets[i + 1].
/// The offsets never fall, and lie from 0 to the number of rows. They are viewed, not copied.
using Segments = detail::RowGrouping<detail::By::segments>;

/// `Keys{keys}`: row k of the output takes each row i for which keys[i] is k. Rows with a negative
/// key are left out. The keys are viewed, not copied.
using Keys = detail::RowGrouping<detail::By::keys>;

/// Runs of rows that may overlap. Each result has the bits of the same rows as a segment, at a cost
/// that does not grow with their number.
class Windows {
 public:
  /// Row i of the output takes the rows from i up to i + length, so it has `length - 1` fewer rows
  /// than the input, or none. The length is at least 1.
  template <std::integral Length>
  explicit Windows(Length length)
      : grouping_{.by = detail::By::windows, .window_length = static_cast<std::int64_t>(length)} {}

  /// Row i of the output takes the rows from begins[i] up to ends[i]. Neither array ever falls, and
  /// both lie from 0 to the number of rows. They are viewed, not copied.
  template <detail::IndexVector Begins, detail::IndexVector Ends>
  Windows(Begins&& begins, Ends&& ends)
      : grouping_{.by = detail::By::windows,
                  .indices = detail::raw(begins),
                  .index_type = detail::type_of<detail::ElementOf<Begins>>,
                  .ends = detail::raw(ends),
                  .end_type = detail::type_of<detail::ElementOf<Ends>>} {}

  friend detail::RawGrouping raw_grouping(const Windows& windows) { return windows.grouping_; }

 private:
  detail::RawGrouping grouping_;
};

struct ReduceOptions {
  /// For `var`, `stddev` and `cov`, which divide by the number of terms less this. It is 0, or from
  /// 2^-11 to 2^53 in magnitude.
  double correction = 0;
  /// Terms with a NaN operand are left out, and not counted.
  bool skip_nan = false;
};

namespace detail {

template <class G>
concept Grouping = std::same_as<G, Axes> || std::same_as<G, Segments> || std::same_as<G, Keys> ||
    std::same_as<G, Windows>;

}  // namespace detail
}  // namespace truevec
