#pragma once

// Bounds on the statistics that divide one sum by another. Every backend's first pass ends here.

#include "core/exact/two_words.hpp"

namespace truevec::detail {

/// Times a power of two of either sign. Only an underflow rounds.
TRUEVEC_PORTABLE TwoWords scale_by(const TwoWords& number, double power) {
  const double high = number.high * power;
  const double low = number.low * power;
  const bool inexact = ((number.high != 0) & (std::fabs(high) < 0x1p-900)) |
                       ((number.low != 0) & (std::fabs(low) < 0x1p-900)) | (number.slack != 0);
  return {high, low, number.slack * std::fabs(power) + (inexact ? underflow_slack : 0)};
}

/// Both numbers are first scaled, so that the divisor d is positive, below 2, and at least 2^-51.
/// An error e in it moves the quotient q by at most q e / (d - e). Nothing is claimed unless e is
/// below 2^-9 d, and then that is less than 2 q e / d.
TRUEVEC_PORTABLE TwoWords ratio_of(const TwoWords& any_number, const TwoWords& any_divisor) {
  const TwoWords given = any_divisor.normalised();
  const auto bits = bit_cast<std::uint64_t>(given.high);
  const auto power =
      bit_cast<double>(((std::uint64_t{2046} << 52) - (bits & Format<double>::infinity)) |
                       (bits & Format<double>::sign));
  const TwoWords divisor = scale_by(given, power);
  const TwoWords number = scale_by(any_number.normalised(), power);
  const auto [high, low, slack] = divide(number, Split{divisor.high, divisor.low});
  const bool known = (0x1p10 * divisor.slack < divisor.high) & (divisor.high < 2);
  const bool moves = (divisor.slack != 0) & ((number.high != 0) | (number.slack != 0));
  const double more = 2 * (std::fabs(high) + slack) * (divisor.slack / divisor.high);
  // Adding zero turns the -0 of a negative divisor into +0.
  return {high + 0.0, low + 0.0, known ? slack + (moves ? more + underflow_slack : 0) : INFINITY};
}

/// n * products - x * y, of the sums of two inputs and of their products. Errors d and e in x and y
/// move their product by at most (|x| + d) e + |y| d, and that bound may underflow.
TRUEVEC_PORTABLE TwoWords scaled_deviations(const TwoWords& any_x, const TwoWords& any_y,
                                            const TwoWords& any_products, double n) {
  const TwoWords x = any_x.normalised();
  const TwoWords y = any_y.normalised();
  const TwoWords products = any_products.normalised();
  TwoWords result = TwoWords::product(n, products.high);
  result.slack += n * products.slack + (std::fabs(x.high) + x.slack) * y.slack +
                  std::fabs(y.high) * x.slack + (x.slack + y.slack != 0 ? underflow_slack : 0);
  result.add(TwoWords::product(-x.high, y.high));
  result.add(TwoWords::product(n, products.low));
  result.add(TwoWords::product(-x.high, y.low));
  result.add(TwoWords::product(-x.low, y.high));
  result.add(TwoWords::product(-x.low, y.low));
  return result;
}

}  // namespace truevec::detail
