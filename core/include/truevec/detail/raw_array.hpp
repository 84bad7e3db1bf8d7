#pragma once

// Arrays without their element type.

#include <cstddef>
#include <cstdint>
#include <span>

#include "truevec/detail/array.hpp"

namespace truevec::detail {

/// It borrows the extents and the strides, which count elements.
struct RawArray {
  void* data = nullptr;
  std::span<const std::int64_t> extents{};
  std::span<const std::int64_t> strides{};
  Memory memory = Memory::host;
};

template <Array A>
NdView<typename ViewOf<A>::element_type> as_nd_view(A& array) {
  return as_view(array);
}

template <class T>
RawArray raw_array(const NdView<T>& view) {
  return {const_cast<std::remove_const_t<T>*>(view.data()), view.extents(), view.strides(),
          view.memory()};
}

/// One that has a single axis by its nature, as keys and offsets do.
struct RawView {
  void* data = nullptr;
  std::int64_t size = 0;
  std::int64_t stride = 1;
  Memory memory = Memory::host;

  /// It borrows from this.
  [[nodiscard]] RawArray array() const { return {data, {&size, 1}, {&stride, 1}, memory}; }
};

template <Vector A>
RawView raw(A& array) {
  const auto view = as_view(array);
  return {const_cast<ElementOf<A>*>(view.data()), static_cast<std::int64_t>(view.size()),
          view.stride(), view.memory()};
}

}  // namespace truevec::detail
