#include "io/transpose.hpp"

#include <algorithm>
#include <cstring>

namespace truevec::io {
namespace {

/// Copies from Fortran order to C order, for elements of `Size` bytes.
template <std::size_t Size>
class Transposer {
 public:
  explicit Transposer(const Shape& shape)
      : part_(shape),
        from_strides_(strides_of(shape, Order::fortran)),
        to_strides_(strides_of(shape, Order::c)) {}

  /// Halves the longest axis until a part fits in the first-level cache, in both orders.
  void copy(std::size_t elements, const std::byte* from, std::byte* to) {
    if (elements <= 1024) return copy_axis(0, from, to);
    const std::size_t axis = std::ranges::max_element(part_) - part_.begin();
    const std::size_t length = part_[axis];
    const std::size_t half = length / 2;
    part_[axis] = half;
    copy(elements / length * half, from, to);
    part_[axis] = length - half;
    copy(elements / length * (length - half), from + half * from_strides_[axis] * Size,
         to + half * to_strides_[axis] * Size);
    part_[axis] = length;
  }

 private:
  void copy_axis(std::size_t axis, const std::byte* from, std::byte* to) const {
    const std::size_t length = part_[axis];
    const std::size_t step = from_strides_[axis] * Size;
    if (axis + 1 == part_.size()) {
      for (std::size_t i = 0; i < length; ++i) std::memcpy(to + i * Size, from + i * step, Size);
      return;
    }
    for (std::size_t i = 0; i < length; ++i) {
      copy_axis(axis + 1, from + i * step, to + i * to_strides_[axis] * Size);
    }
  }

  Shape part_;
  std::vector<std::size_t> from_strides_;
  std::vector<std::size_t> to_strides_;
};

}  // namespace

void transpose(const ArrayInfo& info, const void* from, void* to) {
  Shape shape = squeezed(info.shape);
  if (count(shape) == 0) return;
  if (shape.empty()) shape = {1};
  // With the shape reversed, the two orders change places.
  if (info.order == Order::c) std::ranges::reverse(shape);
  with_type(info.type, [&](auto zero) {
    Transposer<sizeof zero>(shape).copy(count(shape), static_cast<const std::byte*>(from),
                                        static_cast<std::byte*>(to));
  });
}

}  // namespace truevec::io
