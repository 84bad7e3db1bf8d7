#pragma once

// The rules for arrays with any number of axes. Each function throws what a broken rule deserves.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/backend.hpp"

namespace truevec::detail {

using Shape = std::vector<std::int64_t>;
using SmallShape = SmallVector<std::int64_t>;

[[noreturn]] void refuse(const std::string& reason);

/// As Python writes a tuple.
std::string shape_text(std::span<const std::int64_t> extents);

/// How many elements a shape has.
std::int64_t count_of(std::span<const std::int64_t> extents);

/// An axis of `x`, which counts from the end if negative.
std::size_t axis_number(std::int64_t axis, std::span<const std::int64_t> extents);

/// The shape that two broadcast to, if they do.
std::optional<SmallShape> broadcast(std::span<const std::int64_t> x,
                                    std::span<const std::int64_t> y);

/// The shape that x and y broadcast to.
SmallShape common_shape(const RawArray& x, const RawArray& y);

/// One array of a call, which the backend can reach and which lies within the address space.
class Argument {
 public:
  Argument(const Backend& backend, const char* name, const RawArray& array,
           std::size_t element_size);

  /// Gives the axes, which are those of `out`, its strides when it is broadcast to them.
  void set_strides(std::span<Axis> axes, std::int64_t Offsets::*array) const;

  /// For an output: no two of its elements may lie in one place.
  void check_distinct() const;
  /// For an output. With `in_place`, it may be the very same array as the input.
  void check_apart(const Argument& input, bool in_place) const;

 private:
  using Address = __int128_t;

  /// An axis with more than one element and a stride, which is in bytes and positive.
  struct Step {
    std::int64_t bytes;
    std::int64_t extent;
  };

  [[noreturn]] void fail(const std::string& reason) const;
  [[nodiscard]] bool same_as(const Argument& other) const;
  [[nodiscard]] bool interleaves(const Argument& other, std::int64_t period) const;
  [[nodiscard]] Address width_modulo(std::int64_t period) const;

  const char* name_;
  RawArray array_;
  std::int64_t element_size_;
  /// The shortest first.
  SmallVector<Step> steps_;
  Address begin_ = 0;
  Address end_ = 0;
};

}  // namespace truevec::detail
