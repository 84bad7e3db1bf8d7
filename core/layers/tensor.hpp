#pragma once

// The arrays that compositions work with: views that can be cut and turned, and that share the
// scratch memory which they lie in.

#include <memory>

#include "core/plan/arguments.hpp"
#include "truevec/detail/layer_calls.hpp"

namespace truevec::detail {

class Tensor {
 public:
  /// One number, which broadcasts to any shape. Only a step can read it.
  Tensor(double number = 0) : constant(number) {}
  explicit Tensor(const TypedArray& given);

  [[nodiscard]] bool is_constant() const { return data == nullptr; }
  [[nodiscard]] std::size_t rank() const { return extents.size(); }
  [[nodiscard]] std::int64_t size() const { return count_of(extents); }
  [[nodiscard]] RawArray raw() const { return {data, extents, strides, memory}; }

  /// Starts so many elements further on.
  [[nodiscard]] Tensor moved(std::int64_t elements) const;
  /// An axis of extent 1 stays as it is, since it broadcasts.
  [[nodiscard]] Tensor slice(std::size_t axis, std::int64_t first, std::int64_t count,
                             std::int64_t step = 1) const;
  /// With these axes in this order. `new_axis` makes one of extent 1, and one that is not named
  /// stays at its index 0.
  [[nodiscard]] Tensor with_axes(std::initializer_list<int> order) const;
  static constexpr int new_axis = -1;
  /// With axes of extent 1 at `place`, until it has `wanted` axes.
  [[nodiscard]] Tensor with_rank(std::size_t wanted, std::size_t place = 0) const;
  /// An axis becomes two, of which the first has `parts`. One of extent 1 becomes two such.
  [[nodiscard]] Tensor split(std::size_t axis, std::int64_t parts) const;
  /// Broadcast to a shape of its own rank.
  [[nodiscard]] Tensor expanded(const SmallShape& shape) const;
  /// 0 along an axis that broadcasts.
  [[nodiscard]] std::int64_t stride(std::size_t axis) const {
    return axis < rank() && extents[axis] > 1 ? strides[axis] : 0;
  }

  void* data = nullptr;
  Type type = Type::f64;
  Memory memory = Memory::host;
  double constant = 0;
  SmallShape extents;
  SmallShape strides;
  std::shared_ptr<void> owner;
};

inline SmallShape small_shape(std::initializer_list<std::int64_t> extents) {
  return SmallShape(std::span(extents));
}

}  // namespace truevec::detail
