#pragma once

// Elements of any type as bit patterns, so that one compiled test serves every type.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tests/support/tables.hpp"

namespace test {

/// One element, in the low bits. The others are zero.
using Bits = std::uint64_t;

/// A type as the oracle knows it: from the standards, and not from the library.
struct Format {
  std::size_t bytes;
  /// 0 for an integer.
  int fraction;
  /// The exponents of the least and the greatest power of two that a real holds.
  int lowest;
  int highest;

  [[nodiscard]] constexpr bool is_real() const { return fraction > 0; }
  [[nodiscard]] constexpr Bits sign() const { return Bits{1} << (8 * bytes - 1); }
  [[nodiscard]] constexpr Bits mask() const { return sign() | (sign() - 1); }
  [[nodiscard]] constexpr Bits infinity() const { return (sign() - 1) >> fraction << fraction; }
  [[nodiscard]] constexpr Bits quiet_nan() const { return infinity() | Bits{1} << fraction >> 1; }
  [[nodiscard]] constexpr Bits magnitude(Bits bits) const { return bits & (sign() - 1); }
  [[nodiscard]] constexpr bool is_finite(Bits bits) const { return magnitude(bits) < infinity(); }
  [[nodiscard]] constexpr bool is_nan(Bits bits) const {
    return is_real() && magnitude(bits) > infinity();
  }
};

struct FormatRow {
  Type type;
  Format format;
};

inline constexpr auto formats = std::to_array<FormatRow>({{Type::f32, {4, 23, -149, 127}},
                                                          {Type::f64, {8, 52, -1074, 1023}},
                                                          {Type::i32, {4, 0, 0, 30}},
                                                          {Type::i64, {8, 0, 0, 62}},
                                                          {Type::f16, {2, 10, -24, 15}},
                                                          {Type::bf16, {2, 7, -133, 127}}});
static_assert(std::ranges::equal(formats, all_types, {}, &FormatRow::type),
              "each row of the table of elements needs a format here, in the same order");

constexpr const Format& format(Type type) { return formats[static_cast<std::size_t>(type)].format; }

/// The type of a sum of `type`.
constexpr Type sum_type(Type type) {
  return !format(type).is_real() ? Type::i64 : type == Type::f64 ? Type::f64 : Type::f32;
}

/// `value` rounded to nearest-even. For an integer type it must be whole.
Bits encode(Type type, double value);
/// Exact, apart from 64-bit integers beyond 2^53.
double decode(Type type, Bits bits);
std::int64_t decode_integer(Type type, Bits bits);

/// The value and its bits, for a failure's message.
std::string describe(Type type, Bits bits);

}  // namespace test
