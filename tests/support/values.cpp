#include "tests/support/values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <sstream>

namespace test {
namespace {

// The 16-bit conversions use floating-point arithmetic, where the library's use bit operations.

Bits encode_short(const Format& f, double value) {
  const Bits sign = std::signbit(value) ? f.sign() : 0;
  if (std::isnan(value)) return sign | f.quiet_nan();
  if (std::isinf(value)) return sign | f.infinity();
  if (value == 0) return sign;
  const int ulp = std::max(std::ilogb(value) - f.fraction, f.lowest);
  const auto ulps = static_cast<Bits>(std::nearbyint(std::ldexp(std::abs(value), -ulp)));
  return sign | std::min((static_cast<Bits>(ulp - f.lowest) << f.fraction) + ulps, f.infinity());
}

double decode_short(const Format& f, Bits bits) {
  const double sign = (bits & f.sign()) != 0 ? -1 : 1;
  if (f.is_nan(bits)) return std::numeric_limits<double>::quiet_NaN();
  if (!f.is_finite(bits)) return sign * std::numeric_limits<double>::infinity();
  const int binade = std::max(static_cast<int>(f.magnitude(bits) >> f.fraction) - 1, 0);
  const Bits ulps = f.magnitude(bits) - (static_cast<Bits>(binade) << f.fraction);
  return sign * std::ldexp(static_cast<double>(ulps), f.lowest + binade);
}

}  // namespace

Bits encode(Type type, double value) {
  if (type == Type::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == Type::f64) return std::bit_cast<Bits>(value);
  if (format(type).is_real()) return encode_short(format(type), value);
  return static_cast<Bits>(static_cast<std::int64_t>(value)) & format(type).mask();
}

double decode(Type type, Bits bits) {
  if (type == Type::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == Type::f64) return std::bit_cast<double>(bits);
  if (format(type).is_real()) return decode_short(format(type), bits);
  return static_cast<double>(decode_integer(type, bits));
}

std::int64_t decode_integer(Type type, Bits bits) {
  return type == Type::i32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

std::string describe(Type type, Bits bits) {
  if (!format(type).is_real()) return std::to_string(decode_integer(type, bits));
  std::ostringstream text;
  text.precision(17);
  text << decode(type, bits) << " (0x" << std::hex << bits << ")";
  return text.str();
}

}  // namespace test
