#pragma once

// Checked calls, as backends get them. Every array is in the backend's
// own memory, and there is at least one output, or else indices to check.

#include <cstdint>

#include "core/exact/wide_sum.hpp"
#include "core/ops/epilogue.hpp"
#include "core/plan/walk.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec::detail {

/// An elementwise operation. Its axes are sorted by the output's strides. A random one has no
/// `x`, and its offsets there are the elements' indices in C order.
struct MapJob {
  Op op;
  Type type;
  const void* x;
  const void* y;
  void* out;
  Scalar alpha;
  Scalar beta;
  Walk walk;
  /// Whether some array is pinned host memory, at the address where kernels see it.
  bool over_link = false;

  /// The `beta` of a piece of the job that begins at this offset in `x`.
  [[nodiscard]] Scalar beta_from(std::int64_t offset) const {
    if (!facts(op).is_random()) return beta;
    const auto start = static_cast<std::uint64_t>(beta.as<std::int64_t>());
    return Scalar(static_cast<std::int64_t>(start + offset));
  }
};

/// Offsets, keys or the bounds of windows.
struct Indices {
  const void* data;
  std::int64_t stride;
  bool wide;

  TRUEVEC_PORTABLE std::int64_t operator[](std::int64_t i) const {
    return wide ? static_cast<const std::int64_t*>(data)[i * stride]
                : static_cast<const std::int32_t*>(data)[i * stride];
  }
};

/// The columns of a sparse matrix: which of `rows` rows of y the term at each place meets.
struct Lookup {
  /// Without data, there is none.
  Indices columns;
  std::int64_t rows;
  std::int64_t stride;

  [[nodiscard]] TRUEVEC_PORTABLE bool is_used() const { return columns.data != nullptr; }
  [[nodiscard]] TRUEVEC_PORTABLE bool refuses(std::int64_t column) const {
    return column < 0 || column >= rows;
  }

  /// To be added to the term's offset in y. A column that is refused counts as 0.
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t offset(std::int64_t place) const {
    const std::int64_t column = is_used() ? columns[place] : 0;
    return refuses(column) ? 0 : column * stride;
  }
};

/// A reduction with `groups * outer.size` outputs. Output (g, j) lies at `g * group_stride +
/// outer.at(j).out`, and its term i at `outer.at(j) + inner.at(i)` in x and y.
///
/// By axes there is one group, whose terms are all of `inner`. By any other grouping, `inner` is
/// the one axis of the rows, and `indices` say which rows each group takes. A backend that computes
/// in device memory checks them itself.
struct ReduceJob {
  Op op;
  Type type;
  const void* x;
  const void* y;
  void* out;
  Epilogue epilogue;
  By by;
  Indices indices;
  std::int64_t groups;
  std::int64_t group_stride;
  Walk outer;
  /// For `argmin` and `argmax`, its offsets in `out` are the indices to report, and its strides
  /// there are positive.
  Walk inner;
  Lookup lookup;
  const OwnKernel* kernel;
  /// Window g ends at `ends[g]`, or without data at `g + window_length`. It begins at `indices[g]`,
  /// or without data at g.
  Indices ends{};
  std::int64_t window_length = 0;

  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t outputs() const { return groups * outer.size; }

  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t window_begin(std::int64_t group) const {
    return indices.data != nullptr ? indices[group] : group;
  }
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t window_end(std::int64_t group) const {
    return ends.data != nullptr ? ends[group] : group + window_length;
  }

  /// How many elements `indices` has.
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t index_count() const {
    return by == By::axes || window_length > 0 ? 0
           : by == By::keys                    ? inner.size
           : by == By::segments                ? groups + 1
                                               : groups;
  }

  /// Whether element i of `indices`, or of `ends`, is an error.
  [[nodiscard]] TRUEVEC_PORTABLE bool refuses_index(std::int64_t i) const {
    if (by == By::keys) return refuses(indices[i]);
    return refuses(i > 0 ? indices[i - 1] : 0, indices[i]) ||
           (by == By::windows &&
            (refuses(indices[i], ends[i]) || (i > 0 && ends[i - 1] > ends[i])));
  }

  /// Whether a key is an error. One that is negative and no error is left out.
  [[nodiscard]] TRUEVEC_PORTABLE bool refuses(std::int64_t key) const {
    return key >= groups || (key < 0 && epilogue.onto);
  }

  /// Whether a segment's offsets are an error.
  [[nodiscard]] TRUEVEC_PORTABLE bool refuses(std::int64_t begin, std::int64_t end) const {
    return begin < 0 || begin > end || end > inner.size;
  }
};

/// The sum that a line starts from, in the forms that the passes need.
struct Carry {
  /// Its digits all have its sign.
  WideSum<double> exact;
  /// If the sum is not finite, that is the head.
  Estimate estimate;
  std::int64_t integer;
};

/// Prefix sums along `line`, from each element of `outer`. In a plain one, `out` may be the very
/// same array as `x`.
struct ScanJob {
  Type type;
  const void* x;
  void* out;
  Epilogue epilogue;
  Axis line;
  Walk outer;
  /// If not null, each line starts from the one that its offset `y` in `outer` names.
  /// With groups, add `outer.size` to that for each.
  const Carry* carry;
  /// By segments or keys, each group of a line's places has its own sum.
  By by = By::axes;
  Indices indices{};
  /// Keys without a carry have no limit, and then this is the greatest integer.
  std::int64_t groups = 1;

  [[nodiscard]] bool is_plain() const { return by == By::axes && !epilogue.skip_nan; }

  /// The totals of the lines or their groups, each where its carry lies. It has no output yet.
  [[nodiscard]] ReduceJob totals() const {
    ReduceJob job{};
    job.op = Op::sum;
    job.type = type;
    job.x = x;
    job.epilogue = epilogue;
    job.by = by;
    job.indices = indices;
    job.groups = groups;
    job.outer = outer;
    job.inner = {1, line.extent, {{line.extent, {line.stride.x, 0, 0}}}};
    for (Axis& axis : job.outer.axis) axis.stride = {axis.stride.x, 0, axis.stride.y};
    return job;
  }
};

/// Whether a prefix of integers fits in `bytes`. `sum` has just gained `term`
/// modulo 2^64, and was true before unless an earlier prefix did not fit.
TRUEVEC_PORTABLE bool prefix_fits(std::uint64_t sum, std::uint64_t term, int bytes) {
  const bool wrapped = (((sum - term) ^ sum) & (term ^ sum)) >> 63 != 0;
  return !wrapped && (bytes == 8 || (sum + 0x80000000) >> 32 == 0);
}

/// What a backend throws, when it next waits, after its kernels met indices that a job refuses.
Error bad_indices_error();
/// The same after they reported an overflow.
Error overflow_error();

}  // namespace truevec::detail
