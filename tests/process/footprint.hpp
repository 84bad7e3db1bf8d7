#pragma once

#include <cstdint>

namespace test {

/// The bytes of memory that this process holds. The host figures are 0 under AddressSanitizer,
/// which keeps freed memory back and finds leaks itself.
struct Footprint {
  /// Allocated with malloc or new.
  std::int64_t heap = 0;
  /// All host memory in use, pinned memory included.
  std::int64_t resident = 0;
  /// In use on the current GPU, by any process.
  std::int64_t device = 0;

  static Footprint now(bool with_device);
};

}  // namespace test
