#pragma once

#include <cstddef>

#include "truevec/accumulator.hpp"

namespace truevec::detail {

/// Room for the partial state of any reduction. It starts as the empty state.
struct AnyPartial {
  alignas(std::int64_t) std::byte bytes[sum_words<double> * sizeof(std::int64_t)]{};
};

/// Merges the partial states of the pieces of one reduction, on the host, in any order.
class Total {
 public:
  Total(ReduceOp op, Type type) : op_(op), type_(type) {}

  /// `partial` is what Finish::partial wrote for the piece that starts at index `first`.
  void merge(const void* partial, std::size_t first);
  void write(Finish finish, void* out) const;

 private:
  ReduceOp op_;
  Type type_;
  AnyPartial state_;
};

}  // namespace truevec::detail
