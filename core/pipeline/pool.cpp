#include "core/pipeline/pool.hpp"

#include "core/host/memory.hpp"

namespace truevec::detail {

void Pool::reserve(std::size_t bytes) {
  if (bytes <= bytes_) return;
  // The old memory goes first, so that the two together never pass a budget.
  memory_.reset();
  bytes_ = 0;
  mapped_ = nullptr;
  if (placement_ == Placement::pinned) {
    memory_ = allocate_pinned_or_pageable(backend_, bytes);
    mapped_ = static_cast<std::byte*>(backend_.device_address(memory_.get(), bytes));
  } else {
    memory_ = backend_.allocate(placement_, bytes);
  }
  bytes_ = bytes;
}

}  // namespace truevec::detail
