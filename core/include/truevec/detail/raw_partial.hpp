#pragma once

// The results of any reduction over any grouping before they are rounded, in host memory.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "truevec/detail/nd_calls.hpp"

namespace truevec::detail {

struct PartialCall {
  Op op;
  Type type;
  RawArray x;
  RawArray y;
  RawGrouping grouping{};
  /// For keys.
  std::int64_t groups = 0;
  bool skip_nan = false;
};

class RawPartial {
 public:
  /// The 64-bit words of one group's cell.
  static int words(Op op, Type type);

  /// Of no terms.
  RawPartial(Op op, Type type, std::vector<std::int64_t> extents);
  /// It waits for the context.
  RawPartial(Context& context, const PartialCall& call);

  [[nodiscard]] Op op() const { return op_; }
  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] std::span<const std::int64_t> extents() const { return extents_; }
  [[nodiscard]] std::size_t size() const { return cells_.size() / words(op_, type_); }
  /// The memory that it holds.
  [[nodiscard]] std::size_t bytes() const { return 8 * cells_.size() + 4 * records_.size(); }

  /// To as many groups.
  void reshape(std::span<const std::int64_t> extents);
  /// Adds `first` to the indices that `argmin` and `argmax` found.
  void shift(std::int64_t first);
  /// With the terms of both, which have one operation, type and shape.
  [[nodiscard]] RawPartial operator+(const RawPartial& other) const;

  /// Adds the terms of a piece with as many groups, whose indices count from `first`.
  void add(Context& context, const PartialCall& piece, std::int64_t first = 0) {
    RawPartial more(context, piece);
    more.reshape(extents_);
    more.shift(first);
    *this = *this + more;
  }

  /// Writes the results in C order. `op` is its own, or one that needs no other sums: what `var`
  /// keeps also gives `stddev`, `mean` and `sum`.
  void write(Op op, double correction, Type out_type, void* out) const;
  /// The same into any array with as many elements in the same order, through a context.
  void write(Context& context, Op op, double correction, Type out_type, const RawArray& out) const;
  /// Each group's number of terms, for an operation that keeps exact sums.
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
