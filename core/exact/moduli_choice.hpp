#pragma once

// How many moduli a product gets. Some outputs are tried with each count, to see how likely they
// are to stay in doubt. This decides only the time that the product takes, and never a bit of it.

#include "core/exact/scaled_lines.hpp"

namespace truevec::detail {

/// One output, in units that make the norms of its lines about 1.
class SampledOutput {
 public:
  TRUEVEC_PORTABLE SampledOutput(const Line& a, const Line& b)
      : a_(a), b_(b), unit_a_(a, 1), unit_b_(b, 1) {}

  struct Sums {
    double value;
    double magnitudes;

    TRUEVEC_PORTABLE void merge(const Sums& other) {
      *this = {value + other.value, magnitudes + other.magnitudes};
    }
  };

  template <class Value>
  TRUEVEC_PORTABLE void add(Sums& sums, Value x, Value y, bool distances) const {
    const double product = unit_a_(x) * unit_b_(y);
    const double difference = static_cast<double>(x) - y;
    sums.merge({distances ? in_units(0.5 * difference * difference) : product, std::fabs(product)});
  }

  [[nodiscard]] TRUEVEC_PORTABLE double in_units(double value) const {
    return std::ldexp(value, unit_a_.exponent() + unit_b_.exponent());
  }

  /// What some terms add to the slack, if the lines are scaled to `room`.
  template <class Value, int Count>
  [[nodiscard]] TRUEVEC_PORTABLE double slack(double room, const Value (&x)[Count],
                                              const Value (&y)[Count]) const {
    const Scaler for_a(a_, room);
    const Scaler for_b(b_, room);
    ScaledLine a{0, for_a.greatest(a_), for_a.exponent() - unit_a_.exponent()};
    ScaledLine b{0, for_b.greatest(b_), for_b.exponent() - unit_b_.exponent()};
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      a.dropped += std::fabs(for_a(x[i]) - std::rint(for_a(x[i])));
      b.dropped += std::fabs(for_b(y[i]) - std::rint(for_b(y[i])));
    }
    return slack_of(a, b) * power_of_two(-a.exponent - b.exponent);
  }

 private:
  Line a_;
  Line b_;
  Scaler unit_a_;
  Scaler unit_b_;
};

/// That a rounding boundary lies within `slack` of a value, for results of so many digits.
TRUEVEC_PORTABLE double chance_of_doubt(double slack, double value, int digits) {
  return slack > 0 ? std::fmin(1.4 * slack * power_of_two(digits) / std::fabs(value), 1.0) : 0;
}

/// The times for one output, in any unit.
struct ProductCosts {
  double modulus;
  /// Of summing it in a tile without residues, and alone.
  double direct;
  double retry;

  /// `doubt(count)` is the share of outputs that so many moduli would leave. A count of 0 is for no
  /// residues at all.
  template <class Doubt>
  [[nodiscard]] TRUEVEC_PORTABLE int cheapest(int most, const Doubt& doubt) const {
    int best = 0;
    double least = direct + doubt(0) * retry;
    for (int count = least_moduli; count <= most; ++count) {
      const double cost = count * modulus + doubt(count) * retry;
      if (cost < least) best = count;
      least = std::fmin(cost, least);
    }
    return best;
  }
};

}  // namespace truevec::detail
