#pragma once

// Calls into the library from a translation unit that is compiled with -ffast-math.

#include <array>

#include "truevec/truevec.hpp"

namespace test::fast_math {

/// sum, dot, squared_distance, norm and distance; then the first again, through an Accumulator.
std::array<float, 6> sums(truevec::Context& context, truevec::View<const float> x,
                          truevec::View<const float> y);

/// The sum of the products, each rounded first, by `+=` and by transform_sum, in code with FMA.
std::array<double, 2> rounded_products(truevec::Context& context, const double* x, const double* y,
                                       std::size_t size);

float widen(truevec::float16 value);
truevec::float16 narrow(float value);

}  // namespace test::fast_math
