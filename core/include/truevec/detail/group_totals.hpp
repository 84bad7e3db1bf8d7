#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "truevec/detail/nd_calls.hpp"

namespace truevec::detail {

/// The 64-bit words of the state that Form::partial writes for one group.
int group_words(Op op, Type type);

/// A reduction or statistic of several groups whose terms come in pieces. It keeps an unrounded
/// state of up to 2.2 kB for each group, so callers take many groups a few thousand at a time.
class GroupTotals {
 public:
  GroupTotals(Op op, Type type, ReduceOptions options, std::size_t groups);

  /// Reduces a piece over some axes, or over everything, which must leave these groups in C order.
  /// The indices that `argmin` and `argmax` find in it count from `first`. If it throws, nothing
  /// changes.
  void add(Context& context, const RawArray& x, const RawArray& y, const RawGrouping& grouping,
           std::int64_t first = 0);

  /// Writes the results side by side.
  void write(Type out_type, void* out) const;

 private:
  Op op_;
  Type type_;
  ReduceOptions options_;
  std::vector<std::int64_t> states_;
};

}  // namespace truevec::detail
