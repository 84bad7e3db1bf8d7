#pragma once

#include "backends/cuda/groups/backlog.cuh"
#include "backends/cuda/groups/members.cuh"
#include "backends/cuda/groups/teams.hpp"

namespace truevec::detail::cuda {

/// The aligned packs that lie wholly between an input's first element and its last. There are none
/// if the terms of a run are not neighbours.
struct PackSpan {
  std::uintptr_t begin = ~std::uintptr_t{0};
  std::uintptr_t end = 0;

  template <class T>
  __device__ bool hold(const T* run, std::int64_t count) const {
    return reinterpret_cast<std::uintptr_t>(run) >= begin &&
           reinterpret_cast<std::uintptr_t>(run + count) <= end;
  }
};

/// All that a launch of the first pass is told.
struct TeamJob {
  Teams teams;
  Members members;
  std::int64_t outputs;
  PackSpan x_packs;
  PackSpan y_packs;
  /// Whether the blocks take the tasks of `long_groups`, and not the tiles of all outputs.
  bool from_backlog;
  /// A group of rows with more terms is left to `long_groups`, in tiles of `long_width` outputs.
  std::int64_t longest;
  int long_width;
  /// Of the parts of split tiles.
  void* states;
  unsigned* arrived;
  Backlog long_groups;
  Backlog doubts;
  GroupJob job;
};

/// The first pass for one reducer.
struct TeamKernel {
  /// For any teams, and for those that are `Teams::in_warps`.
  void (*in_blocks)(TeamJob);
  void (*in_warps)(TeamJob);
  std::size_t state_size;
  int batch;
  /// On each multiprocessor, as its registers allow.
  int resident;
  bool can_doubt;
};

/// Defined for each element type, in several files so that they compile side by side.
template <class T>
TeamKernel team_kernel(Op op);

}  // namespace truevec::detail::cuda
