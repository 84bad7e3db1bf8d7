#pragma once

// What the functions of one argument must give, from the C library's wider types.

#include <bit>
#include <cmath>
#include <numbers>
#include <optional>

#include "tests/support/typed.hpp"

namespace test {

inline constexpr auto functions =
    ops_where([](auto row) { return row.is_function() && row.inputs == 1; });

/// By Newton's method, from below. Near 1 it solves erfc(y) = 1 - |x|, which loses no digits.
template <class Wide>
Wide inverse_erf(Wide x) {
  const Wide a = std::fabs(x);
  if (a == 0) return x;
  if (!(a < 1)) return x * (a == 1 ? INFINITY : NAN);
  const Wide slope = 2 * std::numbers::inv_sqrtpi_v<Wide>;
  const Wide enough = std::sqrt(std::numeric_limits<Wide>::epsilon()) / 16;
  Wide y = (a < 0.5 ? a : std::sqrt(-std::log(1 - a * a))) / slope;
  Wide step = y;
  while (std::fabs(step) > enough * y) {
    step = (a < 0.5 ? a - std::erf(y) : std::erfc(y) - (1 - a)) * std::exp(y * y) / slope;
    y += step;
  }
  return std::copysign(y, x);
}

/// A value as an exact part and the rest. Splitting it serves where the first terms of a series
/// make a tie, and only a far smaller one breaks it.
template <class Wide>
struct Split {
  Wide rest;
  Wide exact = 0;
};

template <class Wide>
Split<Wide> from_libm(Op op, Wide x) {
  // clang-format off
  switch (op) {
    case Op::exp: return {std::exp(x)};
    case Op::log: return {std::log(x)};
    case Op::tanh: return {std::tanh(x)};
    case Op::erf: return {std::erf(x)};
    case Op::sin: return {std::sin(x)};
    case Op::cos: return {std::cos(x)};
    case Op::tan: return {std::tan(x)};
    case Op::atan: return {std::atan(x)};
    case Op::expm1: return {std::expm1(x)};
    case Op::log2: return {std::log2(x)};
    case Op::log10: return {std::log10(x)};
    case Op::rsqrt: return {1 / std::sqrt(x)};
    case Op::erfinv: return {inverse_erf(x)};
    case Op::exp2:
      if (std::fabs(x) < 200 && x == std::rint(x)) return {0, std::ldexp(Wide{1}, static_cast<int>(x))};
      return {std::exp2(x)};
    case Op::log1p:
      if (x == 0 || !(std::fabs(x) < 0x1p-16)) return {std::log1p(x)};
      return {x * x * (x * (Wide{1} / 3 - x * (Wide{1} / 4 - x / 5)) - Wide{1} / 2), x};
    case Op::sigmoid:
      if (std::fabs(x) < 1) return {std::tanh(x / 2) / 2, 0.5};
      return {1 / (1 + std::exp(-x))};
    default: not_covered("from_libm", name(op));
  }
  // clang-format on
}

/// exact + rest, rounded once. `exact` is zero or the larger.
template <class T, class Wide>
T rounded_sum(Wide exact, Wide rest) {
  const Wide sum = exact == 0 ? rest : exact + rest;
  auto near = static_cast<double>(sum);
  // A double whose last bit is odd is no tie of a narrower type.
  const Wide lost = (sum - near) + (rest - (sum - exact));
  if (std::fabs(lost) > 0 && std::bit_cast<std::uint64_t>(near) % 2 == 0)
    near = std::nextafter(near, lost > 0 ? INFINITY : -INFINITY);
  return static_cast<T>(near);
}

/// The `T` that the true value rounds to, if the C library is right to within 8 units in the last
/// place of `Wide`. glibc lists at most 5.
template <class T, class Wide>
std::optional<T> settled_by(Op op, T x) {
  const auto [rest, exact] = from_libm(op, static_cast<Wide>(static_cast<float>(x)));
  const Wide margin = 8 * std::numeric_limits<Wide>::epsilon();
  const T low = rounded_sum<T>(exact, rest * (1 - margin));
  if (std::isnan(rest) || bits_of(low) == bits_of(rounded_sum<T>(exact, rest * (1 + margin))))
    return low;
  return std::nullopt;
}

/// Throws where even the widest type leaves it in doubt.
template <class T>
T correctly_rounded(Op op, T x) {
  std::optional<T> result = settled_by<T, double>(op, x);
  if (!result) result = settled_by<T, long double>(op, x);
  if (!result)
    throw std::runtime_error("the reference cannot settle " + std::to_string(bits_of(x)));
  return *result;
}

}  // namespace test
