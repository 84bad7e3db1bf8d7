#pragma once

// The public operations, with the operation and the element type chosen at run time.

#include <cstddef>
#include <vector>

#include "tests/support/values.hpp"
#include "truevec/context.hpp"

namespace test {

/// A tv::View whose element type is a value.
struct AnyView {
  Type type = Type::f32;
  void* data = nullptr;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;
  tv::Memory memory = tv::Memory::host;

  /// `count` elements: `first`, `first + step` and so on.
  [[nodiscard]] AnyView slice(std::size_t first, std::size_t count, std::ptrdiff_t step = 1) const {
    const auto bytes = static_cast<std::ptrdiff_t>(first * format(type).bytes) * stride;
    return {type, static_cast<std::byte*>(data) + bytes, count, stride * step, memory};
  }
};

/// `fill` writes `alpha`.
struct Scalars {
  Bits alpha = 0;
  Bits beta = 0;
};

// Arguments that `op` does not take are ignored.
void map(tv::Context& context, Op op, const AnyView& x, const AnyView& y, const AnyView& out,
         Scalars scalars = {});
Bits reduce(tv::Context& context, Op op, const AnyView& x, const AnyView& y = {});
void reduce_into(tv::Context& context, Op op, const AnyView& x, const AnyView& y,
                 const AnyView& out);

/// A tv::Accumulator, which is kept as its bytes between calls.
class AnyAccumulator {
 public:
  /// For the terms of `op`, one of `sums_of(type)`.
  AnyAccumulator(Type type, Op op);

  void add(tv::Context& context, const AnyView& x, const AnyView& y);
  void merge(const AnyAccumulator& other);
  [[nodiscard]] Bits result() const;
  /// For integers: whether the sum has these lowest 64 bits, and this nearest double.
  [[nodiscard]] bool holds(Bits lowest, double nearest) const;

 private:
  Type type_;
  Op op_;
  std::vector<std::byte> bytes_;
};

}  // namespace test
