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

/// Lets tests reach the paths of a product that its sizes, or the GPU at hand, would not.
struct Probe {
  enum class Tiles { where_they_pay, small, large, residues, portable_residues };
  Tiles tiles = Tiles::where_they_pay;
  /// Below 1, the error bounds are too small.
  double bound_scale = 1;
  /// If not 0, residues use so many moduli, and lines are scaled as for `missing_moduli` more.
  int moduli = 0;
  int missing_moduli = 0;
  /// The most that a GPU takes for one product.
  std::int64_t scratch_bytes = std::int64_t{1} << 30;
};

/// The first axis of the job's `outer` runs over the lines of y, and the second over those of x.
/// Either may have extent 1. The others number the batches. If x is sparse, only `job` is set.
struct MatmulJob {
  ReduceJob job;
  /// Of x, and of y.
  Factor factor[2];
  std::int64_t terms;
  std::int64_t batches;
  Probe probe;

  [[nodiscard]] bool is_sparse() const { return job.lookup.is_used(); }
  [[nodiscard]] bool needs_two_words() const {
    return job.type == Type::f64 || job.epilogue.is_fine();
  }
  /// The same outputs, for kernels that share no operands.
  [[nodiscard]] ReduceJob as_reduction() const;
  /// A block of a dense product's outputs. `axes` are those of `outer`, with the block's extents.
  [[nodiscard]] MatmulJob block(const AxisList& axes, Offsets start) const;

  [[nodiscard]] TRUEVEC_PORTABLE Offsets origin(std::int64_t batch) const {
    return job.outer.rank > 2 ? job.outer.at(batch, 2) : Offsets{};
  }

  /// Term 0 of a line of x (`side` 0) or y.
  template <class T>
  [[nodiscard]] TRUEVEC_PORTABLE const T* line(std::int64_t batch, int side,
                                               std::int64_t number) const {
    const Offsets at = origin(batch);
    return static_cast<const T*>(factor[side].data) + (side == 0 ? at.x : at.y) +
           number * factor[side].line_stride;
  }

  /// Numbers all lines: batch by batch, those of x and then those of y.
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t first_line(std::int64_t batch, int side) const {
    return batch * (factor[0].lines + factor[1].lines) + side * factor[0].lines;
  }
};

/// Every `dot` or distance of reals in which one input repeats, however the caller spelt it.
std::optional<MatmulJob> as_matmul(const ReduceJob& job);

}  // namespace truevec::detail
