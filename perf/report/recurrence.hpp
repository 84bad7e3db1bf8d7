#pragma once

// A stencil and a recurrence on wrapping integers, for the CPU and the GPU. Elements outside the
// arrays count as 0. Each step is a functor that says what one thread does.

#include <utility>

#include "perf/harness/operation.hpp"

namespace truevec::perf {

using Word = std::uint32_t;

struct WordArrays {
  explicit WordArrays(const Operands& operands)
      : x(static_cast<const Word*>(operands.x)),
        y(static_cast<Word*>(operands.out)),
        size(operands.size) {}

  const Word* x;
  Word* y;
  std::size_t size;
};

/// y[n] = x[n-1] + x[n] + x[n+1]. No output needs another, so each can have its own thread.
struct Stencil {
  WordArrays a;

  TRUEVEC_PORTABLE void operator()(std::size_t n) const {
    a.y[n] = (n > 0 ? a.x[n - 1] : 0) + a.x[n] + (n + 1 < a.size ? a.x[n + 1] : 0);
  }
};

/// All that the recurrence remembers: y[n-1] and y[n-2].
struct State {
  Word last = 0;
  Word before = 0;

  /// y[n] = y[n-2] + y[n-1] + x[n]
  [[nodiscard]] TRUEVEC_PORTABLE State next(Word x) const { return {before + last + x, last}; }
};

/// What a number of steps with x = 0 does to a state: a 2 x 2 matrix. It starts as one step.
struct Jump {
  State from_last{1, 1};
  State from_before{1, 0};

  [[nodiscard]] TRUEVEC_PORTABLE State of(State s) const {
    return {s.last * from_last.last + s.before * from_before.last,
            s.last * from_last.before + s.before * from_before.before};
  }
  [[nodiscard]] Jump twice() const { return {of(from_last), of(from_before)}; }
};

TRUEVEC_PORTABLE void run_recurrence(const Word* __restrict__ x, Word* __restrict__ y,
                                     std::size_t count, State state) {
  for (std::size_t n = 0; n < count; ++n) {
    state = state.next(x[n]);
    y[n] = state.last;
  }
}

/// Runs the recurrence over chunk k, from the state in which chunk k - 1 ends.
struct WriteChunk {
  WordArrays a;
  std::size_t chunk;
  const State* ends;

  TRUEVEC_PORTABLE void operator()(std::size_t k) const {
    const std::size_t first = k * chunk;
    const std::size_t count = a.size - first < chunk ? a.size - first : chunk;
    run_recurrence(a.x + first, a.y + first, count, k == 0 ? State{} : ends[k - 1]);
  }
};

/// Finds the state in which chunk k would end if it began at zero.
struct SumUpChunk {
  WordArrays a;
  std::size_t chunk;
  State* ends;

  TRUEVEC_PORTABLE void operator()(std::size_t k) const {
    State state;
    for (std::size_t n = k * chunk; n < (k + 1) * chunk; ++n) state = state.next(a.x[n]);
    ends[k] = state;
  }
};

/// Adds to each end what is left there of the end `distance` chunks earlier.
struct CarryEnds {
  const State* from;
  State* to;
  std::size_t distance;
  Jump jump;

  TRUEVEC_PORTABLE void operator()(std::size_t k) const {
    const State carried = k < distance ? State{} : jump.of(from[k - distance]);
    to[k] = {from[k].last + carried.last, from[k].before + carried.before};
  }
};

/// The recurrence is linear, so chunks can start at zero and be put right by a scan of their ends.
/// `chunk` is a power of two, `scratch` holds 2 * (size / chunk) states, and `for_each(n, step)`
/// runs step(0) to step(n - 1), in any order.
template <class ForEach>
void scan_recurrence(const WordArrays& a, std::size_t chunk, State* scratch, ForEach for_each) {
  const std::size_t ends = (a.size - 1) / chunk;  // No chunk starts from the last one's end.
  State* from = scratch;
  State* to = scratch + ends;
  if (ends > 0) for_each(ends, SumUpChunk{a, chunk, from});

  Jump jump;
  for (std::size_t steps = 1; steps < chunk; steps *= 2) jump = jump.twice();
  for (std::size_t distance = 1; distance < ends; distance *= 2) {
    for_each(ends, CarryEnds{from, to, distance, jump});
    std::swap(from, to);
    jump = jump.twice();
  }
  for_each(ends + 1, WriteChunk{a, chunk, from});
}

/// The same computations on the CPU.
Call cpu_stencil(const Operands& operands, bool all_threads);
Call cpu_recurrence_on_one_thread(const Operands& operands);
Call cpu_recurrence_as_scan(const Operands& operands);

}  // namespace truevec::perf
