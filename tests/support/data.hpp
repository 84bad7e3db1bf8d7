#pragma once

// Seeded inputs, from the everyday to the hardest that we know how to build.

#include <cstddef>
#include <string>
#include <vector>

#include "tests/support/values.hpp"

namespace test {

/// Two arrays of one length.
struct Data {
  std::string name;
  Type type;
  std::vector<Bits> x;
  std::vector<Bits> y;

  [[nodiscard]] std::size_t size() const { return x.size(); }
};

/// The first three kinds suit every type; the others, reals.
enum class Kind {
  uniform,  ///< In [-1, 1); integers over their whole range.
  whole_numbers,
  any_bits,  ///< Infinities and NaNs among them.
  two_decimals,
  zeros,          ///< Of both signs.
  spread,         ///< Exponents from -60 to 60.
  whole_range,    ///< Every finite exponent.
  subnormals,     ///< For even seeds y is near 1, so that `dot` is not zero.
  close_pairs,    ///< Each y[i] is a few ulps from x[i].
  huge_products,  ///< Each product and square is too large for the type.
  tiny_products,  ///< Each is too small.
  cancelling,     ///< The whole range; `sum` and `dot` cancel to nearly nothing.
  exact_zero,     ///< They cancel to nothing.
  sum_ties,       ///< `sum` and `dot` lie on a rounding boundary, or beside it: see Side.
  square_ties,    ///< So does `squared_distance`.
  root_ties,      ///< So do `norm` and `distance`.
};

/// Where the three kinds of ties lie. It is the seed modulo `sides`; the rest of the seed picks the
/// boundary. "Far" is by one term as small as the type allows.
enum Side : unsigned { on_boundary, just_above, just_below, far_above, far_below, sides };

/// Ties take up to 32 elements to build; shorter arrays are cut from those.
Data make_data(Kind kind, Type type, std::size_t size, unsigned seed = 1);
/// `y` is ones unless given.
Data make_data(Type type, const std::vector<double>& x, const std::vector<double>& y = {});
/// The same pairs in another order.
Data shuffled(Data data, unsigned seed);

}  // namespace test
