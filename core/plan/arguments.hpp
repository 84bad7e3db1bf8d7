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

[[noreturn]] void refuse(const std::string& reason);

/// As Python writes a tuple.
std::string shape_text(std::span<const std::int64_t> extents);

/// How many elements a shape has.
std::int64_t count_of(std::span<const std::int64_t> extents);

/// An axis of `x`, which counts from the end if negative.
std::size_t axis_number(std::int64_t axis, std::span<const std::int64_t> extents);

/// The shape that two broadcast to, if they do.
std::optional<Shape> broadcast(std::span<const std::int64_t> x, std::span<const std::int64_t> y);

/// The shape that x and y broadcast to.
Shape common_shape(const RawArray& x, const RawArray& y);

/// A vector as an array with one axis, which borrows from this.
class OneAxis {
 public:
  explicit OneAxis(const RawView& vector)
      : vector_(vector), extent_(static_cast<std::int64_t>(vector.size)), stride_(vector.stride) {}

  [[nodiscard]] RawArray array() const {
    return {vector_.data, {&extent_, 1}, {&stride_, 1}, vector_.memory};
  }

 private:
  RawView vector_;
  std::int64_t extent_;
  std::int64_t stride_;
};

/// For an array with one axis.
inline RawView as_vector(const RawArray& array) {
  return {array.data, static_cast<std::size_t>(array.extents[0]), array.strides[0], array.memory};
}

/// One array of a call, which the backend can reach and which lies within the address space.
class NdArgument {
 public:
  NdArgument(const Backend& backend, const char* name, const RawArray& array,
             std::size_t element_size);

  /// Its strides when it is broadcast to the shape of `out`.
  [[nodiscard]] std::vector<std::int64_t> strides_as(std::span<const std::int64_t> shape) const;

  /// For an output: no two of its elements may lie in one place.
  void check_distinct() const;
  /// For an output. With `in_place`, it may be the very same array as the input.
  void check_apart(const NdArgument& input, bool in_place) const;

 private:
  using Address = __int128_t;

  /// An axis with more than one element and a stride, which is in bytes and positive.
  struct Step {
    std::int64_t bytes;
    std::int64_t extent;
  };

  [[noreturn]] void fail(const std::string& reason) const;
  [[nodiscard]] bool same_as(const NdArgument& other) const;
  [[nodiscard]] bool interleaves(const NdArgument& other, std::int64_t period) const;
  [[nodiscard]] Address width_modulo(std::int64_t period) const;

  const char* name_;
  RawArray array_;
  std::int64_t element_size_;
  /// The shortest first.
  std::vector<Step> steps_;
  Address begin_ = 0;
  Address end_ = 0;
};

/// Reads the offsets or keys of a job, which are in host memory.
void check_indices(const ReduceJob& job);
/// The same for its lookup.
void check_columns(const ReduceJob& job);

}  // namespace truevec::detail
