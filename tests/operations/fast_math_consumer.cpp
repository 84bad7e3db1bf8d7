#include "tests/operations/fast_math_consumer.hpp"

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

[[gnu::flatten]] float widen(tv::float16 value) { return value; }
[[gnu::flatten]] tv::float16 narrow(float value) { return tv::float16(value); }

}  // namespace test::fast_math
