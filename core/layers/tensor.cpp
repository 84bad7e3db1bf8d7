#include "core/layers/tensor.hpp"

namespace truevec::detail {

Tensor::Tensor(const TypedArray& given)
    : data(given.array.data),
      type(given.type),
      memory(given.array.memory),
      extents(given.array.extents),
      strides(given.array.strides) {}

Tensor Tensor::moved(std::int64_t elements) const {
  Tensor view = *this;
  if (!is_constant()) view.data = advanced(data, elements, type);
  return view;
}

Tensor Tensor::slice(std::size_t axis, std::int64_t first, std::int64_t count,
                     std::int64_t step) const {
  if (axis >= rank() || (extents[axis] == 1 && count > 0)) return *this;
  Tensor view = moved(count > 0 ? first * strides[axis] : 0);
  view.extents[axis] = count;
  view.strides[axis] = count > 1 ? strides[axis] * step : 0;
  return view;
}

Tensor Tensor::with_axes(std::initializer_list<int> order) const {
  Tensor view = *this;
  view.extents = view.strides = {};
  for (const int axis : order) {
    const bool has = axis != new_axis && static_cast<std::size_t>(axis) < rank();
    view.extents.push_back(has ? extents[axis] : 1);
    view.strides.push_back(has ? strides[axis] : 0);
  }
  return view;
}

Tensor Tensor::with_rank(std::size_t wanted, std::size_t place) const {
  Tensor view = *this;
  while (view.rank() < wanted) {
    view.extents.push_back(1);
    view.strides.push_back(0);
    for (SmallShape* numbers : {&view.extents, &view.strides})
      std::rotate(numbers->begin() + place, numbers->end() - 1, numbers->end());
  }
  return view;
}

Tensor Tensor::expanded(const SmallShape& shape) const {
  Tensor view = *this;
  view.extents = shape;
  for (std::size_t axis = 0; axis < rank(); ++axis) view.strides[axis] = stride(axis);
  return view;
}

Tensor Tensor::split(std::size_t axis, std::int64_t parts) const {
  Tensor view = with_rank(rank() + 1, axis);
  if (extents[axis] == 1) return view;
  view.extents[axis] = parts;
  view.extents[axis + 1] = parts == 0 ? 1 : extents[axis] / parts;
  view.strides[axis] = stride(axis) * view.extents[axis + 1];
  return view;
}

}  // namespace truevec::detail
