#pragma once

#include <cstddef>

#include "core/backend.hpp"

namespace truevec::detail {

/// Memory that a context keeps between calls, and replaces when a call needs more.
class Pool {
 public:
  Pool(Backend& backend, Placement placement) : backend_(backend), placement_(placement) {}

  /// The contents are lost when it grows. A pinned pool falls back to pageable memory.
  void reserve(std::size_t bytes);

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
