#pragma once

// A convolution and both of its gradients are one kind of sum:
//
//   out[g, o, n, p] = bias[g, o] + the sum over c and t of x[g, n, c, q] w[g, o, c, t],
//   where q = p step + t spacing - padding along each of three spatial axes.
//
// g is a group, o a filter, n an image, p a place, c a channel and t a tap. Outside x lie zeros.

#include "core/plan/walk.hpp"
#include "truevec/detail/elements.hpp"

namespace truevec::detail {

struct ConvJob {
  static constexpr int spatial = 3;

  /// Each array's strides along an axis are in `x`, `y` for w, and `out`. Those of x along a place
  /// and a tap include the step and the spacing.
  struct Side {
    /// n or c, and then the places or the taps.
    Axis axis[1 + spatial];
    /// How far each of these moves q.
    std::int64_t reach[spatial];

    [[nodiscard]] TRUEVEC_PORTABLE std::int64_t size() const {
      return axis[0].extent * axis[1].extent * axis[2].extent * axis[3].extent;
    }
  };

  Type type;
  Type out_type;
  /// x has the element of the first place and tap at `origin`, which may lie outside it.
  const void* x;
  std::int64_t origin;
  const void* w;
  void* out;
  /// Null, or of the output's type.
  const void* bias;
  std::int64_t bias_stride;
  Axis groups;
  Axis filters;
  Side places;
  Side taps;
  /// The first q, and the extents of x.
  std::int64_t start[spatial];
  std::int64_t inside[spatial];

  /// How many q there are from the first to the last.
  [[nodiscard]] std::int64_t span(int axis) const {
    return (places.axis[1 + axis].extent - 1) * places.reach[axis] +
           (taps.axis[1 + axis].extent - 1) * taps.reach[axis] + 1;
  }
};

/// Writes x as the matrices of a product (im2col). The strides in `out` are those of the matrices,
/// which have the type of x. Filters and w are not used.
struct UnfoldJob : ConvJob {};

}  // namespace truevec::detail
