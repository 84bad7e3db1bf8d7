#include "core/host/memory.hpp"

#include <new>

#include "truevec/error.hpp"

namespace truevec::detail {

Allocation allocate_pageable(std::size_t bytes) {
  static constexpr std::align_val_t cache_line{64};
  void* memory = ::operator new(bytes, cache_line, std::nothrow);
  if (memory == nullptr) {
    throw Error(ErrorCode::out_of_memory,
                "cannot allocate " + std::to_string(bytes) + " bytes of host memory");
  }
  return {memory, [](void* owned) { ::operator delete(owned, cache_line); }};
}

Allocation allocate_pinned_or_pageable(Backend& backend, std::size_t bytes) {
  try {
    return backend.allocate(Placement::pinned, bytes);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return allocate_pageable(bytes);
  }
}

}  // namespace truevec::detail
