#include "io/number.hpp"

#include <algorithm>
#include <cfenv>
#include <cstdlib>

namespace truevec::io {
namespace {

/// Numbers from 0.0001 up to `plain_below` have no exponent, even where one would be shorter.
template <class T>
char* write_real(char* out, T value, Digits digits, T plain_below) {
  char* const end = out + longest_number;
  if (std::isnan(value)) return std::copy_n("nan", 3, out);
  if (digits == Digits::six_decimals) {
    return std::to_chars(out, end, value, std::chars_format::fixed, 6).ptr;
  }
  const T size = std::abs(value);
  const bool plain = size == 0 || (size >= static_cast<T>(1e-4) && size < plain_below);
  const auto form = plain ? std::chars_format::fixed : std::chars_format::scientific;
  return std::to_chars(out, end, value, form).ptr;
}

}  // namespace

Parsed parse_number(std::string_view text, float16& value) {
  double wide = 0;
  if (const Parsed parsed = parse_number(text, wide); parsed != Parsed::ok) return parsed;
  // The double may be a tie of two float16s that the text is not. Then it moves to the text's side.
  if (float16(std::nextafter(wide, INFINITY)).bits() !=
      float16(std::nextafter(wide, -INFINITY)).bits()) {
    const int mode = std::fegetround();
    const double tie = wide;
    for (const int direction : {FE_UPWARD, FE_DOWNWARD}) {
      std::fesetround(direction);
      if (wide == tie) wide = std::strtod(std::string(text).c_str(), nullptr);
    }
    std::fesetround(mode);
  }
  value = float16(wide);
  const float narrow = value;
  const bool lost = std::isinf(narrow) != std::isinf(wide) || (narrow == 0) != (wide == 0);
  return lost ? Parsed::out_of_range : Parsed::ok;
}

char* write_number(char* out, float value, Digits digits) {
  return write_real(out, value, digits, 1e9F);
}

char* write_number(char* out, double value, Digits digits) {
  return write_real(out, value, digits, 1e16);
}

char* write_number(char* out, float16 value, Digits digits) {
  const double exact = static_cast<float>(value);
  // A whole number is no shorter with its last digits made zeros.
  if (digits == Digits::shortest && exact != std::trunc(exact)) {
    // Ties go away from zero, where a power of two has more room.
    const double nudged = std::nextafter(exact, 2 * exact);
    for (int kept = 1; kept <= std::numeric_limits<float16>::max_digits10; ++kept) {
      const auto written =
          std::to_chars(out, out + longest_number, nudged, std::chars_format::general, kept);
      double rounded = 0;
      std::from_chars(out, written.ptr, rounded);
      if (float16(rounded).bits() == value.bits()) return write_number(out, rounded, digits);
    }
  }
  return write_number(out, exact, digits);
}

}  // namespace truevec::io
