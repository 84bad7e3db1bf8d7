#pragma once

// The sum of any range of rows in a few steps. The sums of aligned tiles of rows are the leaves of
// a tree, so a range takes the rows at its two edges, and fewer than 16 nodes of each level.

#include "backends/portable/window_job.hpp"
#include "backends/portable/window_plan.hpp"

namespace truevec::detail {

struct Lane {
  std::int64_t number;
  Offsets origin;
};

/// `Sum` is one of group_sums.hpp, or like them.
template <class Sum>
struct TileTree {
  TreePlan plan;
  std::int64_t* states;

  [[nodiscard]] TRUEVEC_PORTABLE Sum* node(const WindowJob& work, std::int64_t number,
                                           std::int64_t lane) const {
    const int words = Sum::words(work.job.epilogue.fold);
    return reinterpret_cast<Sum*>(states + (number * work.lanes() + lane) * words);
  }

  /// Adds the rows from `from` up to `to`.
  TRUEVEC_PORTABLE void add(Sum& sum, const WindowJob& work, const Lane& lane, std::int64_t from,
                            std::int64_t to) const {
    TRUEVEC_NO_UNROLL
    while (from < to) {
      const auto fits = [&](int bits) {
        return (to - from) >> bits != 0 && from >> bits << bits == from;
      };
      int bits = plan.tile_bits;
      if (!fits(bits) || plan.levels == 0) {
        sum.add(work.job, work.term(lane.origin, from++));
        continue;
      }
      std::int64_t before = 0;
      for (int level = 1; level < plan.levels && fits(bits + TreePlan::fan_bits); ++level) {
        before += plan.leaves >> (bits - plan.tile_bits);
        bits += TreePlan::fan_bits;
      }
      sum.merge(node(work, before + (from >> bits), lane.number), work.job.epilogue.fold);
      from += std::int64_t{1} << bits;
    }
  }
};

/// Makes the level above those of `tree`.
template <class Sum>
struct GrowTree {
  WindowJob work;
  TileTree<Sum> tree;
  std::int64_t first_node;

  /// For a first pass, in registers.
  TRUEVEC_PORTABLE void operator()(std::int64_t item) const {
    if (work.flags->refused != 0 || (work.was_tried && work.flags->any_left == 0)) return;
    Sum sum;
    Sum* node = fill(sum, item);
    *node = sum;
  }

  /// For the second pass, in a room.
  [[nodiscard]] TRUEVEC_PORTABLE bool is_wanted() const { return work.has_doubts(); }
  TRUEVEC_PORTABLE void operator()(std::int64_t item, std::int64_t* room) const {
    if (!work.wanted.has(quotient(item, work.lanes()), bits())) return;
    Sum& sum = *reinterpret_cast<Sum*>(room);
    sum.save(fill(sum, item), work.job.epilogue.fold);
  }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE int bits() const {
    return tree.plan.tile_bits + TreePlan::fan_bits * tree.plan.levels;
  }

  /// Returns the node that the sum is for.
  TRUEVEC_PORTABLE Sum* fill(Sum& sum, std::int64_t item) const {
    const Fold fold = work.job.epilogue.fold;
    const std::int64_t number = quotient(item, work.lanes());
    const std::int64_t lane = item - number * work.lanes();
    sum.clear(fold);
    tree.add(sum, work, {lane, work.job.outer.at(lane)}, number << bits(), (number + 1) << bits());
    sum.carry(fold);
    return tree.node(work, first_node + number, lane);
  }
};

template <class Sum>
TileTree<Sum> take_tree(ItemRunner auto& runner, const WindowJob& work, const TreePlan& plan) {
  const std::int64_t words = plan.nodes * work.lanes() * Sum::words(work.job.epilogue.fold);
  return {plan, take<std::int64_t>(runner, words)};
}

/// Queues the kernels that fill it, on an ItemRunner or in its rooms. The lowest levels may
/// have been `made` already.
template <class Sum>
void queue_tree(auto& runner, const WindowJob& work, const TileTree<Sum>& tree, int made = 0) {
  GrowTree<Sum> grow{work, tree, 0};
  int& level = grow.tree.plan.levels;
  for (level = 0; level < tree.plan.levels; ++level) {
    const std::int64_t nodes = tree.plan.leaves >> TreePlan::fan_bits * level;
    if (level >= made) runner.each("truevec::sum_tiles", nodes * work.lanes(), grow);
    grow.first_node += nodes;
  }
}

}  // namespace truevec::detail
