#pragma once

// What the planners know of a GPU. They have no CUDA in them, so they are tested on any machine.

#include <cstddef>
#include <cstdint>
#include <string>

namespace truevec::detail::cuda {

struct Gpu {
  int multiprocessors;
  int compute_major;
  /// Of a multiprocessor.
  int shared_bytes;

  /// The GPU keeps a kilobyte for each block, and a kernel's variables may take another.
  [[nodiscard]] int most_shared_bytes() const { return shared_bytes - 2048; }
};

struct Grid {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
};

inline std::string describe(const Grid& grid) {
  return std::to_string(grid.blocks) + " x " + std::to_string(grid.threads);
}

}  // namespace truevec::detail::cuda
