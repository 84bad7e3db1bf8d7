#include "io/transpose.hpp"

#include <algorithm>
#include <array>

namespace truevec::io {
namespace {

/// The range is cut into boxes, which span whole axes after their first. Each box is visited in
/// stored order, so that a small window moving forwards through the file serves every element.
template <class T>
class Transposer {
 public:
  Transposer(const Source& source, const Shape& shape)
      : source_(source), shape_(shape), total_(count(shape)) {
    std::size_t before = 1;
    for (const std::size_t length : shape) {
      stored_stride_.push_back(before);
      before *= length;
      wanted_stride_.push_back(total_ / before);
    }
  }

  void read(std::size_t first, std::size_t count, T* out) {
    while (count > 0) {
      const Shape indices = indices_of(first, shape_, Order::c);
      std::size_t corner = 0;
      for (std::size_t a = 0; a < shape_.size(); ++a) corner += indices[a] * stored_stride_[a];

      std::size_t axis = 0;
      while (first % wanted_stride_[axis] != 0 || count < wanted_stride_[axis]) ++axis;
      const std::size_t length =
          std::min(count / wanted_stride_[axis], shape_[axis] - indices[axis]);
      copy_box(axis, length, shape_.size() - 1, corner, out);

      const std::size_t copied = length * wanted_stride_[axis];
      first += copied;
      count -= copied;
      out += copied;
    }
  }

 private:
  void copy_box(std::size_t first_axis, std::size_t length, std::size_t axis, std::size_t corner,
                T* out) {
    const std::size_t from = stored_stride_[axis];
    const std::size_t to = wanted_stride_[axis];
    if (axis == first_axis) {
      for (std::size_t i = 0; i < length; ++i) out[i * to] = stored(corner + i * from);
      return;
    }
    for (std::size_t i = 0; i < shape_[axis]; ++i) {
      copy_box(first_axis, length, axis - 1, corner + i * from, out + i * to);
    }
  }

  T stored(std::size_t position) {
    if (position - window_start_ >= window_size_) {
      window_start_ = position;
      window_size_ = std::min(window_.size(), total_ - position);
      source_(window_start_, window_size_, window_.data());
    }
    return window_[position - window_start_];
  }

  const Source& source_;
  const Shape& shape_;
  std::size_t total_;
  Shape stored_stride_;
  Shape wanted_stride_;
  std::array<T, 4096 / sizeof(T)> window_{};
  std::size_t window_start_ = 0;
  std::size_t window_size_ = 0;
};

}  // namespace

void read_transposed(const Source& source, Type type, const Shape& shape, std::size_t first,
                     std::size_t count, void* out) {
  with_type(type, [&]<class T>(T) {
    Transposer<T>(source, shape).read(first, count, static_cast<T*>(out));
  });
}

}  // namespace truevec::io
