#pragma once

#include "backends/cuda/reduce/team_plan.hpp"
#include "backends/cuda/reduce/worklist.cuh"

namespace truevec::detail::cuda {

/// What reductions keep in the supplies' counters, which are zero between calls.
struct Counters {
  Backlog::Counts long_groups;
  Backlog::Counts doubts;
  /// Of the parts of each tile.
  unsigned arrived[Teams::most_split_tiles];

  static Counters* of(const Launch& launch) {
    return static_cast<Counters*>(launch.supplies->counters());
  }
};
static_assert(sizeof(Counters) <= Supplies::counter_bytes);

}  // namespace truevec::detail::cuda
