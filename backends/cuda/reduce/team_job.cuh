#pragma once

#include "backends/cuda/reduce/members.cuh"
#include "backends/cuda/reduce/team_plan.hpp"
#include "backends/cuda/reduce/worklist.cuh"
#include "core/ops/reducers.hpp"

namespace truevec::detail::cuda {

/// All that a launch of the first pass is told.
struct TeamJob {
  TeamPlan teams;
  Members members;
  std::int64_t outputs;
  /// Whether the blocks take the tasks of `long_groups`, and not the tiles of all outputs.
  bool from_worklist;
  /// Groups that are too long for these teams go to `long_groups`, in tiles of this many outputs.
  int long_width;
  /// Of the parts of split tiles.
  void* states;
  unsigned* arrived;
  Worklist long_groups;
  Worklist doubts;
  ReduceJob job;

  /// Files the tile that starts with this output, if one does.
  __device__ void leave_long(std::int64_t output, const TermRange& terms) const {
    if (quotient(terms.column, long_width) * long_width == terms.column)
      long_groups.push(output, terms.count);
  }

  template <class State>
  __device__ void finish(const State& state, const Epilogue& epilogue, std::int64_t output,
                         const TermRange& terms) const {
    if (!state.finish(epilogue, terms.count, job.out, terms.base.out))
      doubts.push(output, terms.count);
  }
};

/// The same epilogue, with its result type made a constant: the one that `R` gives by default.
template <Reducer R>
__host__ __device__ Epilogue as_usual(Epilogue epilogue) {
  using T = typename R::Element;
  using Result = std::conditional_t<R::can_doubt && !Real<T>, double, Sum<T>>;
  epilogue.form = Form::rounded;
  if constexpr (!std::is_same_v<R, GroupExtreme<T>>) {
    epilogue.type = type_of<Result>;
    epilogue.size = sizeof(Result);
  }
  return epilogue;
}

/// The first pass for one reducer.
struct TeamKernel {
  using Kernel = void (*)(TeamJob);

  /// By Seating. Null for what the reducer lacks.
  Kernel kernels[5];
  TeamFacts facts;
  std::size_t state_size;
  bool can_doubt;
};

/// Defined for each element type, in several files so that they compile side by side.
template <class T>
TeamKernel team_kernel(const ReduceJob& job, int multiprocessors);

}  // namespace truevec::detail::cuda
