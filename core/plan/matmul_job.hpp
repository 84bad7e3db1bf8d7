#pragma once

// A reduction whose terms form a matrix product, so that tiles of outputs can share their operands.

#include <optional>

#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// The vectors of one factor: the rows of the left one, or the columns of the right.
struct Factor {
  const void* data;
  std::int64_t lines;
  std::int64_t line_stride;
  std::int64_t term_stride;

  /// Whether the terms of a line lie closer together than the lines do.
  [[nodiscard]] TRUEVEC_PORTABLE bool runs_along() const {
    return (term_stride < 0 ? -term_stride : term_stride) <=
           (line_stride < 0 ? -line_stride : line_stride);
  }
};

/// The first axis of the job's `outer` runs over the lines of y, and the second over those of x.
/// The others number the batches.
struct MatmulJob {
  ReduceJob job;
  /// Of x, and of y.
  Factor factor[2];
  std::int64_t terms;
  std::int64_t batches;

  [[nodiscard]] TRUEVEC_PORTABLE Offsets origin(std::int64_t batch) const {
    return job.outer.rank > 2 ? job.outer.at(batch, 2) : Offsets{};
  }

  /// Numbers all lines: batch by batch, those of x and then those of y.
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t first_line(std::int64_t batch, int side) const {
    return batch * (factor[0].lines + factor[1].lines) + side * factor[0].lines;
  }
};

/// Nothing if the job is no such product of reals, or if it is too small or thin to gain by tiles.
std::optional<MatmulJob> as_product(const ReduceJob& job, std::int64_t least_outputs,
                                    std::int64_t least_in_batch = 0);

}  // namespace truevec::detail
