#pragma once

// What an elementwise result must be, written apart from the library, for the host and the GPU.

#include <cmath>
#include <cstring>
#include <type_traits>

#include "perf/operation.hpp"

namespace truevec::perf {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T>
PERF_PORTABLE BitsOf<T> to_bits(T value) {
  return __builtin_bit_cast(BitsOf<T>, value);
}

template <class T>
PERF_PORTABLE T from_bits(std::uint64_t bits) {
  return __builtin_bit_cast(T, static_cast<BitsOf<T>>(bits));
}

template <class T>
PERF_PORTABLE T formula(Op op, T left, T right) {
  using Wide = std::conditional_t<Real<T>, Sum<T>, BitsOf<T>>;
  const auto x = static_cast<Wide>(left);
  const auto y = static_cast<Wide>(right);
  const auto axpby = [&](Wide b) {
    if constexpr (Real<T>) {
      return std::fma(Wide{alpha}, x, b * y);
    } else {
      return Wide{alpha} * x + b * y;
    }
  };
  // clang-format off
  switch (op) {
    case Op::add: return static_cast<T>(x + y);
    case Op::subtract: return static_cast<T>(x - y);
    case Op::multiply: return static_cast<T>(x * y);
    case Op::squared_difference: return static_cast<T>((x - y) * (x - y));
    case Op::scale: return static_cast<T>(Wide{alpha} * x);
    case Op::axpby: return static_cast<T>(axpby(beta));
    case Op::axpy: return static_cast<T>(axpby(1));
    case Op::fill: return static_cast<T>(Wide{alpha});
    default: return left;
  }
  // clang-format on
}

/// Element i of an elementwise call's output.
template <class T>
class OutputElement {
 public:
  PERF_PORTABLE OutputElement(const Operands& a, std::size_t i) {
    const std::ptrdiff_t at = static_cast<std::ptrdiff_t>(i) * a.stride;
    const T y = static_cast<const T*>(a.y)[at];
    out_ = static_cast<T*>(a.out) + at;
    expected_ = to_bits(formula(a.op, static_cast<const T*>(a.x)[at], y));
    initial_ = a.op == Op::axpy ? y : from_bits<T>(~expected_);
  }

  /// Makes every bit wrong; in place, restores the input.
  PERF_PORTABLE void poison() const { *out_ = initial_; }
  [[nodiscard]] PERF_PORTABLE bool is_right() const { return to_bits(*out_) == expected_; }

 private:
  T* out_;
  BitsOf<T> expected_;
  T initial_;
};

}  // namespace truevec::perf
