#pragma once

// One number, to and from text. Neither direction depends on the locale.

#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

#include "truevec/float16.hpp"

namespace truevec::io {

enum class Parsed { ok, not_a_number, not_whole, out_of_range };

/// Reads all of `text`, rounding to nearest. A number that would become infinity, or zero when it
/// is not, is out of range.
template <class T>
requires std::is_arithmetic_v<T> Parsed parse_number(std::string_view text, T& value) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop == end && error != std::errc::invalid_argument) {
    return error == std::errc{} ? Parsed::ok : Parsed::out_of_range;
  }
  if constexpr (std::integral<T>) {
    // "12.0" and "1e3" are whole numbers too. A long double holds every 64-bit integer.
    using Limits = std::numeric_limits<T>;
    long double real = 0;
    if (const Parsed parsed = parse_number(text, real); parsed != Parsed::ok) return parsed;
    if (real != std::trunc(real)) return Parsed::not_whole;
    if (real < Limits::min() || real > Limits::max()) return Parsed::out_of_range;
    value = static_cast<T>(real);
    return Parsed::ok;
  }
  return Parsed::not_a_number;
}

Parsed parse_number(std::string_view text, float16& value);

enum class Digits {
  shortest,      ///< The fewest that read back to the same value.
  six_decimals,  ///< As printf's %f, which is what the labs' graders compare.
};

/// Room for any number: a double with six decimals takes up to 317 characters.
inline constexpr std::size_t longest_number = 320;

/// Writes at `out`, and returns the end of what it wrote. Integers are always written plain.
char* write_number(char* out, float value, Digits digits);
char* write_number(char* out, double value, Digits digits);
char* write_number(char* out, float16 value, Digits digits);
char* write_number(char* out, std::integral auto value, Digits /*digits*/) {
  return std::to_chars(out, out + longest_number, value).ptr;
}

std::string to_text(auto value) {
  char text[longest_number];
  return {text, write_number(text, value, Digits::shortest)};
}

}  // namespace truevec::io
