#pragma once

#include "backends/cuda/kernels.hpp"

namespace truevec::detail::cuda {

/// Queues a copy of an array into the arena. The strides `x` of `walk` are those of the array, and
/// its strides `out` those of the copy, which has no gaps.
inline const void* copy_to_scratch(const Launch& launch, Arena& arena, Type type, const void* array,
                                   const Walk& walk) {
  const auto count = static_cast<std::size_t>(walk.size);
  void* copy = arena.take<std::byte>(count * size_of(type));
  launch_map(launch, {Op::copy, type, array, nullptr, copy, {}, {}, walk});
  return copy;
}

}  // namespace truevec::detail::cuda
