#include "backends/cpu/scan/prefix.hpp"

#include <cmath>

namespace truevec::detail {
namespace {

/// Words that leave every result in doubt.
constexpr TwoWords unknown{0, 0, INFINITY};

}  // namespace

TwoWords Remainder::start(const Wide& before) {
  wide_ = before;
  additions_ = 1;
  non_finite_ = before.non_finite_sum();
  return unknown;
}

void Remainder::add(double lost) {
  if (additions_ == 0) wide_ = {};
  add_value(wide_, lost);
  if (++additions_ % (1 << 28) == 0) wide_.carry();
}

Remainder::Step Remainder::settle(double high, double low, double term, Type result) {
  if (!is_finite(term)) non_finite_ += term;
  if (non_finite_ != 0) return {unknown, non_finite_bits(result, non_finite_)};
  for (const double part : {high, low, term}) add(part);
  const bool negative = wide_.take_sign();
  const int top = wide_.highest();
  if (top < 0) return {};

  const std::uint64_t bits = wide_.round_magnitude(result, negative);
  const bool fits = 32 * (Wide::first_place + top) +
                        highest_bit(static_cast<std::uint64_t>(wide_.word[top])) + 1 <
                    Format<double>::max_exponent;
  const TwoWords words = fits ? take_leading(top, negative ? -1 : 1) : unknown;
  for (int i = 0; negative && i <= top; ++i) wide_.word[i] = -wide_.word[i];
  return {words, bits};
}

/// Each digit is a multiple of the least double, as all terms are, and so is a double itself. Two
/// words hold three digits exactly. The rest is less than twice its own first digit.
TwoWords Remainder::take_leading(int top, double sign) {
  const auto value = [&](int i) {
    return std::ldexp(static_cast<double>(wide_.word[i]), 32 * (Wide::first_place + i));
  };
  TwoWords words{};
  int i = top;
  for (; i > top - 3; --i) {
    words.add(sign * value(i));
    wide_.word[i] = 0;
  }
  while (i > 0 && wide_.word[i] == 0) --i;
  words.slack = value(i);
  return words;
}

}  // namespace truevec::detail
