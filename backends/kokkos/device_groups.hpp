#pragma once

// Reductions with many outputs, shared out by size with no list of work and no atomic operation.
//
// The positions of all groups are cut into tiles of one length. A tile belongs to the group that
// has its first position, and its state holds that group's terms in it. A tree then merges the
// states in place: that of tile t comes to cover its group's terms in `span` tiles, where `span` is
// the greatest power of `LineTiles::fan` that divides t and that the tree has reached. Last, an
// item for each output adds the terms before its group's first tile, and the few states that
// follow.
//
// The same kernel then runs again on wide sums, for the outputs that were left in doubt.

#include "backends/kokkos/device_members.hpp"
#include "backends/portable/group_sums.hpp"

namespace truevec::detail::kokkos {

/// Sums widen their elements, so that fewer kernels serve all types. The extremes return theirs.
template <Reducer R, class T = typename R::Element>
inline constexpr bool has_kernel = std::is_same_v<T, Sum<T>> || std::is_same_v<R, GroupExtreme<T>>;

inline Type kernel_type(const ReduceJob& job) {
  return facts(job.op).is_extreme() ? job.type : facts(job.type).sum;
}

/// One launch. A lane is an element of `job.outer`, and is the faster in every numbering.
struct GroupStep {
  ReduceJob job;
  Members members;
  LineTiles tiling;
  std::int64_t* states;
  /// For each output, whether the first pass left it. Null if it cannot leave any.
  bool* doubts;
  /// The span that states have reached, which is 0 before they are made.
  std::int64_t reached;
  /// The span that this step gives them, or 0 if it writes the outputs.
  std::int64_t span;
};

/// Every step is this one kernel, which keeps the build short.
template <class Adder>
struct GroupKernel : GroupStep {
  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    if (members.refused()) return;
    const Fold fold = job.epilogue.fold;
    const std::int64_t lanes = job.outer.size;
    const std::int64_t number = quotient(item, lanes);
    const std::int64_t lane = item - number * lanes;
    const std::int64_t own_tile = number * span;
    const bool writes = span == 0;
    const std::int64_t group = writes ? number : members.owner(job, own_tile * tiling.length);
    if (group < 0 || (Adder::only_doubts && !doubts[group * lanes + lane])) return;

    // The item sums these positions: as terms up to `split`, and as states from there on.
    const std::int64_t begin = writes ? members.begin(job, group) : own_tile * tiling.length;
    std::int64_t end = members.begin(job, group + 1);
    if (!writes) end = lesser(end, begin + span * tiling.length);
    std::int64_t tile = pieces_in(begin, tiling.length);
    const std::int64_t split = reached == 0 ? end : lesser(end, tile * tiling.length);

    const Offsets base = job.outer.at(lane);
    Adder sum;
    sum.clear(fold);
    TRUEVEC_NO_UNROLL
    for (std::int64_t position = begin; position < split; ++position) {
      sum.add(job, job.inner.at(members.row(position)) +
                       Offsets{base.x, base.y + job.lookup.offset(position), 0});
      if (((position + 1) & ((1 << 27) - 1)) == 0) sum.carry(fold);
    }
    TRUEVEC_NO_UNROLL
    for (; split < end && tile * tiling.length < end; tile += span_of(tile)) {
      sum.merge(state(tile, lane), fold);
    }

    if (!writes) return sum.save(state(own_tile, lane), fold);
    const bool written = sum.finish(job, end - begin, base.out + group * job.group_stride);
    if (doubts != nullptr) doubts[item] = !written;
  }

 private:
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t span_of(std::int64_t tile) const {
    std::int64_t covered = 1;
    for (; covered < reached && tile % LineTiles::fan == 0; tile /= LineTiles::fan) {
      covered *= LineTiles::fan;
    }
    return covered;
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION void* state(std::int64_t tile, std::int64_t lane) const {
    return states + (tile * job.outer.size + lane) * Adder::words(job.epilogue.fold);
  }
};

template <class Adder, class Space>
void launch_step(const Space& space, std::int64_t items, const GroupStep& step) {
  launch(space, Adder::only_doubts ? "truevec::exact_groups" : "truevec::groups", items,
         GroupKernel<Adder>{step});
}

/// A FirstSum or a SecondSum, as run-time data.
template <class Space>
struct GroupPass {
  void (*launch)(const Space& space, std::int64_t items, const GroupStep& step);
  int words;

  template <class Adder>
  static GroupPass of(const ReduceJob& job) {
    return {launch_step<Adder, Space>, Adder::words(job.epilogue.fold)};
  }

  void queue(const Space& space, const ReduceJob& job, const Members& members, bool* doubts) const {
    const std::int64_t lanes = job.outer.size;
    const std::int64_t state_bytes = words * sizeof(std::int64_t);
    const LineTiles tiling(job.inner.size, lanes, size_of(job.type), state_bytes);
    const Allocation states = scratch_on(space, tiling.count * lanes * state_bytes);
    GroupStep step{job, members, tiling, static_cast<std::int64_t*>(states.get()), doubts, 0, 1};
    for (; step.span < tiling.count; step.span *= LineTiles::fan) {
      launch(space, pieces_in(tiling.count, step.span) * lanes, step);
      step.reached = step.span;
    }
    step.span = 0;
    launch(space, job.outputs(), step);
  }
};

/// If the job refuses an index, kernels set `report` and write no output.
template <class Space>
void queue_groups(const Space& space, const ReduceJob& job, int* report) {
  using Pass = GroupPass<Space>;
  const MemberLists<Space> lists(space, job, report);
  if (job.outputs() == 0) return;

  Pass first{};
  bool can_doubt = false;
  visit_reducer(job.op, kernel_type(job), [&]<Reducer R>(R) {
    if constexpr (has_kernel<R>) first = Pass::template of<FirstSum<R>>(job);
    can_doubt = R::can_doubt;
  });
  const Allocation flags = scratch_on(space, can_doubt ? job.outputs() * sizeof(bool) : 0);
  bool* doubts = static_cast<bool*>(flags.get());
  first.queue(space, job, lists.members(), doubts);
  if (!can_doubt) return;
  // A GPU reserves an item's stack for every thread that it can run, so few get the largest.
  const Pass second = is_paired(job.epilogue.fold)
                          ? Pass::template of<SecondSum<AnyExactGroup<double>>>(job)
                          : visit_range(job.type, job.epilogue, [&]<class Range>(Range) {
                              return Pass::template of<SecondSum<ExactGroup<Range>>>(job);
                            });
  second.queue(space, job, lists.members(), doubts);
}

}  // namespace truevec::detail::kokkos
