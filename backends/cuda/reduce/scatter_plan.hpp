#pragma once

#include "backends/cuda/gpu.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail::cuda {

/// Whether a job sums single values by key, with several to each key. Gathering those would read a
/// whole sector of memory for each.
bool suits_scatter(const ReduceJob& job);

struct ScatterPlan {
  /// Of a multiprocessor. The more of them share a table, the longer they queue for a hot key.
  static constexpr int resident_threads = 1536;
  /// The rows that a thread has in flight.
  static constexpr int batch = 4;

  /// A block has 2^`slot_bits` slots, and 2^`copy_bits` for a key, to spread its threads over.
  int slot_bits;
  int copy_bits;
  /// The rows are read once for each range of this many keys, whose sums stay in the L2 cache.
  unsigned keys_at_once;
  Grid grid;
};

ScatterPlan plan_scatter(const Gpu& gpu, const ReduceJob& job);
std::string describe(const ScatterPlan& plan);

}  // namespace truevec::detail::cuda
