#pragma once

// The axes of a call after sorting and merging, as kernels see them.

#include <cstdint>
#include <span>

#include "core/ops/arithmetic.hpp"
#include "core/plan/small_vector.hpp"

namespace truevec::detail {

inline constexpr int max_rank = 8;

/// A distance in each array of a call, in elements.
struct Offsets {
  std::int64_t x;
  std::int64_t y;
  std::int64_t out;

  TRUEVEC_PORTABLE Offsets operator+(Offsets other) const {
    return {x + other.x, y + other.y, out + other.out};
  }
  TRUEVEC_PORTABLE Offsets operator*(std::int64_t times) const {
    return {x * times, y * times, out * times};
  }
  bool operator==(const Offsets&) const = default;
};

struct Axis {
  std::int64_t extent;
  Offsets stride;
};

/// A quotient of numbers that are not negative. Most fit in 32 bits, which divide much sooner.
TRUEVEC_PORTABLE std::int64_t quotient(std::int64_t a, std::int64_t b) {
  if ((a | b) >> 32 != 0) return a / b;
  return static_cast<std::uint32_t>(a) / static_cast<std::uint32_t>(b);
}

TRUEVEC_PORTABLE constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return (a + b - 1) / b;
}

/// An untyped pointer, so many elements further on. Null stays null.
inline const void* advanced(const void* data, std::int64_t elements, Type type) {
  if (data == nullptr) return nullptr;
  return static_cast<const char*>(data) + elements * static_cast<std::int64_t>(size_of(type));
}
inline void* advanced(void* data, std::int64_t elements, Type type) {
  return const_cast<void*>(advanced(static_cast<const void*>(data), elements, type));
}

/// From 1 to `max_rank` axes, the fastest first. It numbers their elements in that order.
struct Walk {
  int rank;
  std::int64_t size;
  Axis axis[max_rank];

  /// Where an element lies. With `first_axis`, it is numbered over the axes from that one on.
  [[nodiscard]] TRUEVEC_PORTABLE Offsets at(std::int64_t index, int first_axis = 0) const {
    Offsets offsets{};
    TRUEVEC_NO_UNROLL
    for (int i = first_axis; i + 1 < rank; ++i) {
      const std::int64_t above = quotient(index, axis[i].extent);
      offsets = offsets + axis[i].stride * (index - above * axis[i].extent);
      index = above;
    }
    return offsets + axis[rank - 1].stride * index;
  }
};

/// Whose strides decide which axis is the fastest. `given` keeps the last one so.
enum class Pace { inputs, output, given };

/// The slowest first, as in a shape.
using AxisList = SmallVector<Axis>;

/// Drops axes of extent 1, sorts the rest, and merges those that every array steps through
/// evenly. Throws if more than `max_rank` remain.
Walk make_walk(std::span<const Axis> axes, Pace pace);

AxisList axes_of(const Walk& walk);

/// What sorts axes from the fastest. One along which nothing moves wraps round to come last.
inline std::uint64_t slowness(std::int64_t stride) {
  return static_cast<std::uint64_t>(stride < 0 ? -stride : stride) - 1;
}

/// Sets one array's strides to those of C order, and returns the number of elements.
std::int64_t number_in_order(std::span<Axis> axes, std::int64_t Offsets::*array);

}  // namespace truevec::detail
