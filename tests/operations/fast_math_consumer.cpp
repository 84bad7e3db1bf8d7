#include "tests/operations/fast_math_consumer.hpp"

#include "tests/operations/own_loops.hpp"

#ifndef __FAST_MATH__
#error "This file must be compiled with -ffast-math."
#endif

namespace tv = truevec;

// `flatten` inlines the headers' code here, where the linker cannot swap in a strict copy of it.

namespace test::fast_math {

[[gnu::flatten]] std::array<float, 6> sums(tv::Context& context, tv::View<const float> x,
                                           tv::View<const float> y) {
  tv::Accumulator<float> total;
  total.add(context, x);
  return {tv::sum(context, x),  tv::dot(context, x, y),      tv::squared_distance(context, x, y),
          tv::norm(context, x), tv::distance(context, x, y), total.value()};
}

#ifdef __x86_64__
[[gnu::target("fma")]]
#endif
[[gnu::flatten]] std::array<double, 2>
rounded_products(tv::Context& context, const double* x, const double* y, std::size_t size) {
  tv::Accumulator<double> total;
  for (std::size_t i = 0; i < size; ++i) total += x[i] * y[i];
  return {total.value(),
          tv::transform_sum(context, size, [=](std::size_t i) { return x[i] * y[i]; })};
}

[[gnu::flatten]] float widen(tv::float16 value) { return value; }
[[gnu::flatten]] tv::float16 narrow(float value) { return tv::float16(value); }

}  // namespace test::fast_math

template test::OwnSums<float> test::own_sums<float, true>(tv::Context&, const float*, const float*,
                                                          std::size_t);
template test::OwnSums<double> test::own_sums<double, true>(tv::Context&, const double*,
                                                            const double*, std::size_t);
