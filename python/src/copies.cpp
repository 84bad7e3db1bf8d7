#include "python/src/copies.hpp"

namespace truevec::python {
namespace {

bool is_flat(const Operand& array) {
  std::optional<std::int64_t> next;
  for (std::size_t axis = array.shape().size(); axis-- > 0;) {
    const std::int64_t stride = array.raw().strides[axis];
    if (array.shape()[axis] == 1) continue;
    if (stride != next.value_or(stride)) return false;
    next = stride * array.shape()[axis];
  }
  return true;
}

}  // namespace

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
