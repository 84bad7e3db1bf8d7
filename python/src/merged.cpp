#include "python/src/merged.hpp"

#include <algorithm>

namespace truevec::python {
namespace {

/// An operand's stride is 0 along an axis of extent 1, so this broadcasts.
std::int64_t stride_from_end(Extents strides, std::size_t from_end) {
  return from_end < strides.size() ? strides[strides.size() - 1 - from_end] : 0;
}

std::vector<detail::Axis> axes_of(Extents shape, Extents x, Extents y, Extents out) {
  std::vector<detail::Axis> axes(shape.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::size_t from_end = axes.size() - 1 - axis;
    axes[axis] = {shape[axis],
                  {stride_from_end(x, from_end), stride_from_end(y, from_end),
                   stride_from_end(out, from_end)}};
  }
  return axes;
}

bool is_flat(const Operand& array) {
  try {
    const auto axes = axes_of(array.shape(), array.raw().strides, {}, {});
    return detail::make_walk(axes, detail::Pace::given).rank == 1;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Merged::Merged(const Call& call, detail::Pace pace)
    : call_(call),
      walk_(detail::make_walk(
          axes_of(call.shape, raw(call.x).strides, raw(call.y).strides,
                  pace == detail::Pace::output ? raw(call.out).strides : Extents{}),
          pace)) {}

detail::RawView Merged::along(const std::optional<Operand>& operand, std::int64_t stride) const {
  if (!operand) return {};
  const detail::RawArray array = operand->raw();
  return {array.data, static_cast<std::size_t>(walk_.size), stride, array.memory};
}

bool copy_irregular(Call& call) {
  bool copied = false;
  for (auto* operand : {&call.x, &call.y, &call.out}) {
    if (!*operand) continue;
    Operand& array = **operand;
    const bool broadcast =
        operand != &call.out && detail::count_of(array.shape()) < detail::count_of(call.shape);
    if (!broadcast && is_flat(array)) continue;
    array.use_copy();
    copied = true;
  }
  return copied;
}

}  // namespace truevec::python
