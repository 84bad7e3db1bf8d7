#pragma once

#include "backends/cuda/reduce/team_plan.hpp"
#include "backends/cuda/reduce/worklist.cuh"
#include "core/exact/residues.hpp"

namespace truevec::detail::cuda {

/// What reductions keep in the workspace's counters, which are zero between calls.
struct Counters {
  Worklist::Counts long_groups;
  Worklist::Counts doubts;
  /// For each count of moduli, the chances of doubt of a product's samples. And how many have come.
  unsigned chances[most_moduli + 1];
  unsigned sampled;
  /// Of the parts of each tile.
  unsigned arrived[TeamPlan::most_split_tiles];

  static Counters* of(const Launch& launch) {
    return static_cast<Counters*>(launch.workspace->counters());
  }
};
static_assert(sizeof(Counters) <= DeviceWorkspace::counter_bytes);

}  // namespace truevec::detail::cuda
