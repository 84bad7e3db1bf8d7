#pragma once

// What exp, log, tanh and erf must give, from the C library's wider types.

#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "tests/support/typed.hpp"
#include "truevec/truevec.hpp"

namespace test {

inline constexpr std::array functions{Op::exp, Op::log, Op::tanh, Op::erf};

template <class Wide>
Wide from_libm(Op op, Wide x) {
  if (op == Op::exp) return std::exp(x);
  if (op == Op::log) return std::log(x);
  return op == Op::tanh ? std::tanh(x) : std::erf(x);
}

/// The `T` that the true value rounds to, if the C library is right to within 8 units in the last
/// place of `Wide`. glibc lists at most 3.
template <class T, class Wide>
std::optional<T> settled_by(Op op, T x) {
  const Wide value = from_libm(op, static_cast<Wide>(x));
  const Wide margin = 8 * std::numeric_limits<Wide>::epsilon();
  const auto low = static_cast<T>(value * (1 - margin));
  if (std::isnan(value) || bits_of(low) == bits_of(static_cast<T>(value * (1 + margin))))
    return low;
  return std::nullopt;
}

/// Throws where even the widest type leaves it in doubt.
template <class T>
T correctly_rounded(Op op, T x) {
  std::optional<T> result = settled_by<T, double>(op, x);
  if constexpr (std::is_same_v<T, float>) {
    if (!result) result = settled_by<T, long double>(op, x);
  }
  if (!result)
    throw std::runtime_error("the reference cannot settle " + std::to_string(bits_of(x)));
  return *result;
}

template <class X, class Out>
void apply(truevec::Context& context, Op op, X&& x, Out&& out) {
  if (op == Op::exp) truevec::exp(context, x, out);
  if (op == Op::log) truevec::log(context, x, out);
  if (op == Op::tanh) truevec::tanh(context, x, out);
  if (op == Op::erf) truevec::erf(context, x, out);
}

}  // namespace test
