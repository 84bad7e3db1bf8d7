#pragma once

// Sums as a user would write them. Two files compile this, one of them with -ffast-math.

#include "truevec/truevec.hpp"

namespace test {

template <class T>
struct OwnSums {
  T added;
  T products;
  T by_threads;
  T transformed;
};

/// `flatten` inlines the headers' code here, where the linker cannot swap in a strict copy of it.
template <class T, bool FastMath>
[[gnu::flatten]] OwnSums<T> own_sums(truevec::Context& context, const T* x, const T* y,
                                     std::size_t size) {
  truevec::Accumulator<T> added;
  truevec::Accumulator<T> products;
  truevec::Accumulator<T> by_threads;
  for (std::size_t i = 0; i < size; ++i) {
    added += x[i];
    products.add_product(x[i], y[i]);
  }
#pragma omp parallel for reduction(+ : by_threads) num_threads(3)
  for (std::size_t i = 0; i < size; ++i) by_threads += x[i];
  return {added.value(), products.value(), by_threads.value(),
          truevec::transform_sum(context, size, [=](std::size_t i) { return x[i]; })};
}

extern template OwnSums<float> own_sums<float, true>(truevec::Context&, const float*, const float*,
                                                     std::size_t);
extern template OwnSums<double> own_sums<double, true>(truevec::Context&, const double*,
                                                       const double*, std::size_t);

}  // namespace test
