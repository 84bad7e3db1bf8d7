#pragma once

// How prefix sums are shared out.

#include "backends/cuda/gpu.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail::cuda {

/// Whether the lines are laid end to end and cut into tiles. If not, threads walk them side by
/// side.
bool scans_along(const ScanJob& job);

/// For lines that lie side by side. Each thread walks one part of one line.
struct AcrossPlan {
  static constexpr int threads = 128;
  /// A block adds up one run of a line's parts.
  static constexpr int run = 1024;
  /// The bytes that a thread has in flight. Parts are whole batches.
  static constexpr int batch_bytes = 64;

  int parts;
  std::int64_t part_length;
  /// Whether the input and the results have the type that the kernels compute in.
  bool plain;
  /// Whether the lanes of a warp fetch and store each other's elements.
  bool few_lines;
  Grid grid;
};

AcrossPlan plan_across(const Gpu& gpu, const ScanJob& job);
std::string describe(const AcrossPlan& plan);

}  // namespace truevec::detail::cuda
