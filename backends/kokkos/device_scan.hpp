#pragma once

// Prefix sums. A long line is cut into tiles: one kernel sums each exactly, a tree of kernels turns
// those sums into prefixes, and the last goes through each tile again from the prefix before it.
// Only that one writes, and each item only what it has read, so the output may be the input.

#include "backends/kokkos/launch.hpp"
#include "backends/kokkos/line_tiles.hpp"
#include "backends/kokkos/prefixes.hpp"

namespace truevec::detail::kokkos {

template <class Prefix>
struct ScanTiles {
  using State = typename Prefix::State;

  ScanJob job;
  std::int64_t length;
  /// Numbered as the items are, with the line the faster.
  State* states;
  /// Whether it writes the outputs, or else the tile's state.
  bool writes;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t lines = job.outer.size;
    const std::int64_t tile = quotient(item, lines);
    Offsets at = job.outer.at(item - tile * lines) + job.line.stride * (tile * length);
    State room;
    Prefix prefix(room);
    if (writes && tile > 0) prefix.resume(states[item - lines]);
    if (tile == 0 && job.carry != nullptr) prefix.resume(job.carry[at.y]);
    TRUEVEC_NO_UNROLL
    for (std::int64_t left = lesser(length, job.line.extent - tile * length); left > 0; --left) {
      prefix.add(job, at.x);
      if (writes) job.epilogue.store(job.out, at.out, prefix.result(job.epilogue));
      at = at + job.line.stride;
    }
    if (!writes) prefix.save(states[item]);
  }
};

/// One level of Brent and Kung's scan, in place. Its nodes are the states of every `span`-th tile,
/// and an item takes a run of `LineTiles::fan` of them.
template <class State>
struct ScanStates {
  State* states;
  std::int64_t lines;
  std::int64_t nodes;
  std::int64_t span;
  /// Going up, each node gains those before it in its run. Going down, it gains the runs before,
  /// unless it ends a run and so has them from the level above.
  bool up;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t run = quotient(item, lines);
    if (!up && run == 0) return;
    const std::int64_t line = item - run * lines;
    const std::int64_t first = run * LineTiles::fan;
    const std::int64_t end = lesser(first + LineTiles::fan - (up ? 0 : 1), nodes);
    TRUEVEC_NO_UNROLL
    for (std::int64_t i = up ? first + 1 : first; i < end; ++i) {
      node(i, line).merge(node(up ? i - 1 : first - 1, line));
    }
  }

 private:
  [[nodiscard]] KOKKOS_INLINE_FUNCTION State& node(std::int64_t i, std::int64_t line) const {
    return states[((i + 1) * span - 1) * lines + line];
  }
};

/// Turns the states of `tiles` tiles in each line into their prefixes, from the level of `span` up.
template <class Space, class State>
void queue_state_scan(const Space& space, State* states, std::int64_t lines, std::int64_t tiles,
                      std::int64_t span = 1) {
  const std::int64_t nodes = tiles / span;
  if (nodes < 2) return;
  const std::int64_t runs = pieces_in(nodes, LineTiles::fan);
  ScanStates<State> level{states, lines, nodes, span, true};
  launch(space, "truevec::scan_up", runs * lines, level);
  if (runs == 1) return;
  queue_state_scan(space, states, lines, tiles, span * LineTiles::fan);
  level.up = false;
  launch(space, "truevec::scan_down", runs * lines, level);
}

template <class Prefix, class Space>
void queue_scan_with(const Space& space, const ScanJob& job) {
  using State = typename Prefix::State;
  const std::int64_t lines = job.outer.size;
  const LineTiles tiling(job.line.extent, lines, size_of(job.type), sizeof(State));
  // Nothing follows the last tile, so it needs no state.
  const std::int64_t saved = std::max(tiling.count - 1, std::int64_t{0});
  const Allocation states = scratch_on(space, saved * lines * sizeof(State));
  ScanTiles<Prefix> pass{job, tiling.length, static_cast<State*>(states.get()), false};
  launch(space, "truevec::sum_tiles", saved * lines, pass);
  queue_state_scan(space, pass.states, lines, saved);
  pass.writes = true;
  launch(space, "truevec::scan_tiles", (saved + 1) * lines, pass);
}

template <class Space>
void queue_scan(const Space& space, const ScanJob& job) {
  if (!is_real(job.type)) return queue_scan_with<IntegerPrefix>(space, job);
  visit_range(job.type, job.epilogue,
              [&]<class Range>(Range) { queue_scan_with<RealPrefix<Range>>(space, job); });
}

}  // namespace truevec::detail::kokkos
