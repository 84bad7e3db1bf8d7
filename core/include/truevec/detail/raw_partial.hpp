#pragma once

// The results of any reduction over any grouping before they are rounded, in host memory.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "truevec/detail/calls.hpp"

namespace truevec::detail {

class RawPartial {
 public:
  /// The 64-bit words of one group's cell.
  static int words(Op op);

  /// Of no terms.
  RawPartial(Op op, Type type, std::vector<std::int64_t> extents);
  /// Of a call without `out`, for which keys name `groups` groups. It waits for the context.
  RawPartial(Context& context, const ReduceCall& call, std::int64_t groups = 0);

  [[nodiscard]] Op op() const { return op_; }
  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] std::span<const std::int64_t> extents() const { return extents_; }
  [[nodiscard]] std::size_t size() const { return cells_.size() / words(op_); }
  /// The memory that it holds.
  [[nodiscard]] std::size_t bytes() const { return 8 * cells_.size() + 4 * records_.size(); }

  /// To as many groups.
  void reshape(std::span<const std::int64_t> extents);
  /// Adds `first` to the indices that `argmin` and `argmax` found.
  void shift(std::int64_t first);
  /// With the terms of both, which have one operation, type and shape.
  [[nodiscard]] RawPartial operator+(const RawPartial& other) const;

  /// Writes the results in C order. `op` is its own, or one that needs no other sums: what `var`
  /// keeps also gives `stddev`, `mean` and `sum`, and what `cov` keeps gives those of x, and
  /// `corr`.
  void write(Op op, double correction, Type out_type, void* out, Form form = Form::rounded) const;
  /// The same into a call's `out`, which has as many elements in the same order.
  void write(Context& context, const ReduceCall& call) const;
  /// Each group's number of terms, for a sum or a statistic.
  void write_counts(std::int64_t* out) const;

  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  /// Refuses damaged bytes, and unless `any_op`, all that a `Partial` cannot have written.
  static RawPartial from_bytes(std::span<const std::byte> bytes, bool any_op = false);

 private:
  friend class Cells;

  Op op_;
  Type type_;
  std::vector<std::int64_t> extents_;
  std::vector<std::int64_t> cells_;
  std::vector<std::uint32_t> records_;
};

}  // namespace truevec::detail
