#pragma once

// A user's GPU code, which own_terms.cu compiles with --use_fast_math. Arrays are on the device.

#include "truevec/truevec.hpp"

namespace test::own_terms {

/// Of x[i], by transform_sum.
template <class T>
T sum(truevec::Context& context, const T* x, std::size_t size);
/// Queued, into device memory.
void sum_into(truevec::Context& context, const float* x, std::size_t size,
              truevec::View<float> out);
/// Of x[i] * y[i], by a lambda that runs wherever the context computes.
double rounded_products(truevec::Context& context, const double* x, const double* y,
                        std::size_t size);
/// By a lambda that does not state its type.
double widened_sum(truevec::Context& context, const float* x, std::size_t size);
std::int64_t sum_of_indices(truevec::Context& context, std::size_t size);

/// The sum and the dot product, from an Accumulator in each thread of a kernel.
template <class T>
std::array<T, 2> accumulated(const T* x, const T* y, std::size_t size);

}  // namespace test::own_terms
