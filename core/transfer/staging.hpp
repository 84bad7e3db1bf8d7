#pragma once

#include <vector>

#include "core/backend.hpp"

namespace truevec::detail {

/// A copy of an array, without its gaps and repeats, in the memory where a context computes.
class Compact {
 public:
  enum class Order {
    /// Its axes are as fast and as slow as the original's.
    alike,
    /// C order, with every repeat written out.
    c
  };

  Compact(Context& context, const RawArray& original, Type type, Order order = Order::alike);

  [[nodiscard]] RawArray array() const;

  /// From the original.
  void load();
  /// To the original.
  void store();

 private:
  void copy(const RawArray& from, const RawArray& to);

  Context& context_;
  RawArray original_;
  Type type_;
  std::vector<std::int64_t> strides_;
  /// With 1 along the axes that only repeat.
  std::vector<std::int64_t> extents_;
  std::size_t count_;
  Allocation storage_;
};

}  // namespace truevec::detail
