#pragma once

#include "core/ops/functions/polynomials.hpp"

namespace truevec::detail::functions {

/// An exponential as power * (1 + excess), between 2^-1000 and 2^1000.
struct Exponential {
  double power;
  double excess;

  /// 2^k exp(r), where `shifted` is k + `shifter`, and |r| is at most log(2) / 2.
  TRUEVEC_PORTABLE Exponential(double shifted, double r)
      : power(bit_cast<double>((bits(shifted) + 1023) << 52)),
        excess(std::fma(r * r, exp_rest(r), r)) {}

  TRUEVEC_PORTABLE static Exponential of(double x) {
    const double shifted = std::fma(x, 1 / ln2, shifter);
    const double k = shifted - shifter;
    return {shifted, std::fma(-k, ln2_rest, std::fma(-k, ln2, x))};
  }

  [[nodiscard]] TRUEVEC_PORTABLE double value() const { return std::fma(power, excess, power); }
  [[nodiscard]] TRUEVEC_PORTABLE double plus(double term) const {
    return std::fma(power, excess, power + term);
  }
};

TRUEVEC_PORTABLE double exp(double x) {
  // Beyond these a float is zero or infinite.
  return Exponential::of(clamp(x, -110, 90)).value();
}

}  // namespace truevec::detail::functions
