#pragma once

// What attention's two kernels share.

#include "backends/cuda/layers/layers.hpp"
#include "backends/cuda/layers/pieces.cuh"
#include "core/layers/step_job.hpp"

namespace truevec::detail::cuda {

/// Some outputs of a row, which is numbered through the heads.
struct RowPart {
  std::int64_t row;
  int first_column;
  int columns;
};

/// What tiles leave in doubt.
struct DoubtfulRows {
  unsigned long long* count;
  RowPart* parts;
};

void launch_sweep_tiles(const Launch& launch, const AttentionJob& job, const SweepTiles& tiles,
                        DoubtfulRows doubts);

/// One head of a sweep. Its `own` lines are those of the output's rows.
struct SweptHead {
  __device__ SweptHead(const AttentionJob& whole, std::int64_t number)
      : job(whole), batch(quotient(number, whole.heads)), head(number - batch * whole.heads) {}

  __device__ const HeadLines& own(int which) const {
    return is_by_query(job.sweep) ? job.of_query[which] : job.of_key[which];
  }
  __device__ const HeadLines& other(int which) const {
    return is_by_query(job.sweep) ? job.of_key[which] : job.of_query[which];
  }

  __device__ std::int64_t at(const HeadLines& lines, unsigned line) const {
    const std::int64_t start = batch * lines.batch_stride + head * lines.head_stride;
    if (lines.group == 1) return start + line * lines.position_stride;
    const unsigned position = line / lines.group;
    return start + position * lines.position_stride +
           (line - position * lines.group) * lines.member_stride;
  }

  __device__ QueryFacts& facts(int query) const {
    return job.facts[(batch * job.heads + head) * job.queries + query];
  }

  /// Of the other lines that a causal mask leaves to the rows from `first` up to `end`.
  __device__ int first_other(int first) const {
    if (!job.causal || is_by_query(job.sweep)) return 0;
    return static_cast<int>(::min(std::int64_t{first} * job.group(), std::int64_t{job.queries}));
  }
  __device__ int end_of_others(int end) const {
    if (!job.causal || !is_by_query(job.sweep)) return job.others();
    return ::min((end - 1) / job.group() + 1, job.keys);
  }

  /// -infinity for a pair that lies past an end, or that the causal mask hides.
  __device__ float edge(int query, int key) const {
    const bool later = job.causal & (std::int64_t{key} * job.group() > query);
    return later | (query >= job.queries) | (key >= job.keys) ? steps::minus_infinity : 0;
  }

  __device__ float bias(float mask, float edge) const {
    return job.mask.type == Type::i32 ? steps::FlagMask::apply(mask, edge)
                                      : steps::AddedMask::apply(mask, job.least, edge);
  }

  /// For a visible pair, in the sweep that has it.
  __device__ void write_mask_gradient(int query, int key, float slope) const {
    const HeadLines& lines = job.mask_gradient;
    store_number(lines.type, lines.data, at(lines, query) + key * lines.stride, slope);
  }

  /// What a row's sums are multiplied by. `total` is the sum of its weights, rounded.
  __device__ double factor(float total) const {
    return job.sweep == Sweep::output ? steps::Inverse::apply(total)
           : is_by_query(job.sweep)   ? job.scale
                                      : 1;
  }

  const AttentionJob& job;
  std::int64_t batch;
  std::int64_t head;
};

}  // namespace truevec::detail::cuda
