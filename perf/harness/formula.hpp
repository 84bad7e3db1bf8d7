#pragma once

// What an elementwise result must be, written apart from the library, for the host and the GPU.

#include <cmath>

#include "perf/harness/operation.hpp"

namespace truevec::perf {

template <class T>
using BitsOf = typename detail::Traits<T>::Bits;

template <class T>
TRUEVEC_PORTABLE BitsOf<T> to_bits(T value) {
  return __builtin_bit_cast(BitsOf<T>, value);
}

template <class T>
TRUEVEC_PORTABLE T from_bits(std::uint64_t bits) {
  return __builtin_bit_cast(T, static_cast<BitsOf<T>>(bits));
}

/// Sets `result`, or returns false if `op` has no entry.
template <class T>
TRUEVEC_PORTABLE bool formula(Op op, bool in_place, T left, T right, T& result) {
  using Wide = typename detail::Traits<T>::Compute;
  const auto x = static_cast<Wide>(left);
  const auto y = static_cast<Wide>(right);
  const auto is = [&](auto value) { return result = static_cast<T>(value), true; };
  const auto axpby = [&](Wide b) {
    if constexpr (Real<T>) {
      return std::fma(Wide{alpha}, x, b * y);
    } else {
      return Wide{alpha} * x + b * y;
    }
  };
  // clang-format off
  switch (op) {
    case Op::add: return is(x + y);
    case Op::subtract: return is(x - y);
    case Op::multiply: return is(x * y);
    case Op::squared_difference: return is((x - y) * (x - y));
    case Op::scale: return is(Wide{alpha} * x);
    case Op::axpby: return is(in_place ? axpby(1) : axpby(beta));
    case Op::fill: return is(Wide{alpha});
    case Op::copy: return is(left);
    default: return false;
  }
  // clang-format on
}

/// Element i of an elementwise call's output.
template <class T>
class OutputElement {
 public:
  TRUEVEC_PORTABLE OutputElement(const Operands& a, std::size_t i) {
    const std::ptrdiff_t at = static_cast<std::ptrdiff_t>(i) * a.stride;
    const T y = static_cast<const T*>(a.y)[at];
    out_ = static_cast<T*>(a.out) + at;
    T result{};
    formula(a.op.row, a.op.in_place, static_cast<const T*>(a.x)[at], y, result);
    expected_ = to_bits(result);
    initial_ = a.op.in_place ? y : from_bits<T>(~expected_);
  }

  /// Makes every bit wrong; in place, restores the input.
  TRUEVEC_PORTABLE void poison() const { *out_ = initial_; }
  [[nodiscard]] TRUEVEC_PORTABLE bool is_right() const { return to_bits(*out_) == expected_; }

 private:
  T* out_;
  BitsOf<T> expected_;
  T initial_;
};

}  // namespace truevec::perf
