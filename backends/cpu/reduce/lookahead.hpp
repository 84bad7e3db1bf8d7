#pragma once

#include <algorithm>
#include <cstdint>

namespace truevec::detail {

/// Prefetches a later block of each input at an even pace through all passes over this one, so
/// that memory works while the processor does.
class Lookahead {
 public:
  /// Call before each block. The last block's length in ticks sets the pace.
  void aim(const void* x, const void* y, std::uintptr_t block_bytes) {
    const std::uintptr_t ticks = done_ / pace_ + 1;
    pace_ = std::min<std::uintptr_t>(block_bytes / ticks + 1, 64);
    done_ = 0;
    x_ = reinterpret_cast<std::uintptr_t>(x) + 2 * block_bytes;
    y_ = reinterpret_cast<std::uintptr_t>(y) + 2 * block_bytes;
  }

  void tick() {
    __builtin_prefetch(reinterpret_cast<const void*>(x_ + done_), 0, 2);
    __builtin_prefetch(reinterpret_cast<const void*>(y_ + done_), 0, 2);
    done_ += pace_;
  }

 private:
  std::uintptr_t x_ = 0;
  std::uintptr_t y_ = 0;
  std::uintptr_t done_ = 0;
  std::uintptr_t pace_ = 64;
};

}  // namespace truevec::detail
