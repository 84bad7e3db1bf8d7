#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "truevec/detail/portable.hpp"

namespace truevec {

/// Sizes are in bytes.
struct GpuProperties {
  int compute_major = 0;
  int compute_minor = 0;
  int multiprocessors = 0;
  std::size_t global_memory = 0;
  std::size_t constant_memory = 0;
  std::size_t shared_memory_per_block = 0;
  int warp_size = 0;
  int max_threads_per_block = 0;
  std::array<int, 3> max_block{};
  std::array<int, 3> max_grid{};
  /// Bytes per second, from the memory's clock and bus width.
  double peak_bandwidth = 0;
};

/// One place where a backend can run, or the reason that it has none.
struct Device {
  /// What Context takes: "cpu", "cuda:0".
  std::string id;
  std::string backend;
  /// The hardware, in words. Empty unless usable.
  std::string name;
  bool exact = true;
  bool usable = false;
  /// Why it is not usable.
  std::string reason;
  std::optional<GpuProperties> gpu;
};

/// Every device of every backend in this build, in order of preference. A backend without a device
/// has one entry, which is not usable.
[[nodiscard]] std::vector<Device> devices();

}  // namespace truevec
