#include "backends/cpu/scan/prefix.hpp"

#include <algorithm>

#include "core/exact/long_division.hpp"
#include "core/ops/epilogue.hpp"

namespace truevec::detail {
namespace {

/// Words that leave every result in doubt.
constexpr TwoWords unknown{0, 0, INFINITY};

}  // namespace

TwoWords Remainder::start(const AnyPartial& before, Type type) {
  wide_ = {};
  additions_ = 1;
  const auto take = [&]<class Range>(Range) {
    using From = WideSum<Range>;
    std::copy_n(before.begin(), From::digits, wide_.word + (From::first_place - Wide::first_place));
    non_finite_ = (before[From::nan] != 0 ? NAN : 0) +
                  (before[From::plus_infinity] != 0 ? INFINITY : 0) -
                  (before[From::minus_infinity] != 0 ? INFINITY : 0);
  };
  facts(type).sum == Type::f32 ? take(float{}) : take(double{});
  return unknown;
}

void Remainder::add(double lost) {
  if (additions_ == 0) wide_ = {};
  add_value(wide_, lost);
  if (++additions_ % (1 << 28) == 0) wide_.carry();
}

Remainder::Step Remainder::settle(double high, double low, double term, Type result) {
  if (!is_finite(term)) non_finite_ += term;
  if (non_finite_ != 0) {
    Epilogue epilogue{};
    epilogue.type = result;
    return {unknown, epilogue.non_finite(non_finite_)};
  }
  for (const double part : {high, low, term}) add(part);
  wide_.carry();
  const bool negative = wide_.word[Wide::digits - 1] < 0;
  if (negative) wide_.carry(-1);
  int top = Wide::digits - 1;
  while (top >= 0 && wide_.word[top] == 0) --top;
  if (top < 0) return {};

  const Leading number = Dividend(wide_.word, top, Wide::first_place).leading();
  const std::uint64_t bits = nearest_bits(result, number, negative);
  const bool fits = number.exponent + 128 < Format<double>::max_exponent;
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
