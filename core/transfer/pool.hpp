#pragma once

#include <cstddef>

#include "core/backend.hpp"
#include "core/host/memory.hpp"

namespace truevec::detail {

/// Memory that a context keeps between calls, and replaces when a call needs more.
class Pool {
 public:
  Pool(Backend& backend, Placement placement) : backend_(backend), placement_(placement) {}

  /// The contents are lost when it grows. A pinned pool falls back to pageable memory.
  void reserve(std::size_t bytes) {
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

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }
  /// Where kernels see a pinned pool; null if they cannot.
  [[nodiscard]] std::byte* mapped() const { return mapped_; }

 private:
  Backend& backend_;
  Placement placement_;
  Allocation memory_;
  std::size_t bytes_ = 0;
  std::byte* mapped_ = nullptr;
};

}  // namespace truevec::detail
