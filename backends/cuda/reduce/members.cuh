#pragma once

// Which terms an output takes: the one thing in which axes, segments and keys differ.

#include "backends/cuda/primitives/block_merge.cuh"
#include "core/plan/jobs.hpp"

namespace truevec::detail::cuda {

/// The terms of one output: `count` places of the job's `inner` walk, from `begin`.
struct TermRange {
  Offsets base;
  std::int64_t begin;
  std::int64_t count;
  /// Its number in the job's `outer` walk.
  std::int64_t column;
};

/// Where the terms that a warp has yet to add begin and end. Every lane must call it, with its own
/// range. `waiting` marks the lanes whose range is not empty.
inline __device__ int2 waiting_terms(unsigned waiting, int begin, int end) {
  const int first = __shfl_sync(all_lanes, begin, __ffs(waiting) - 1);
  // Only bad offsets end before the next begins.
  return {first, ::max(__shfl_sync(all_lanes, end, 31 - __clz(waiting)), first + 1)};
}

struct Members {
  /// By keys, group g has `counts[g]` places from `starts[g]`, and place p holds row `rows[p]`.
  unsigned* counts;
  unsigned* starts;
  unsigned* rows;
  /// In host memory. Null by axes.
  int* fault;

  /// Outputs are numbered group by group. A segment with bad offsets is reported, and has no terms.
  __device__ TermRange of(const ReduceJob& job, std::int64_t output) const {
    if (job.by == By::axes) return {job.outer.at(output), 0, job.inner.size, output};
    TermRange terms{};
    std::int64_t group = output;
    if (job.outer.size > 1) {
      group = quotient(output, job.outer.size);
      terms.column = output - group * job.outer.size;
      terms.base = job.outer.at(terms.column);
    }
    terms.base.out += group * job.group_stride;
    if (job.by == By::keys) {
      terms.begin = starts[group];
      terms.count = counts[group];
    } else if (const std::int64_t begin = job.indices[group], end = job.indices[group + 1];
               job.refuses(begin, end)) {
      *fault = 1;
    } else {
      terms.begin = begin;
      terms.count = end - begin;
    }
    return terms;
  }

  /// Of the first term, or by keys of row 0. Its `out` is the index that an `argmin` reports.
  __device__ Offsets start(const ReduceJob& job, const TermRange& terms) const {
    const Offsets base{terms.base.x, terms.base.y, 0};
    return job.by == By::segments ? base + job.inner.axis[0].stride * terms.begin : base;
  }
};

}  // namespace truevec::detail::cuda
