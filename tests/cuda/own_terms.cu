#include "tests/cuda/own_terms.hpp"
#include "tests/cuda/runtime.hpp"
#include "truevec/cuda.cuh"

namespace tv = truevec;

namespace test::own_terms {

template <class T>
T sum(tv::Context& context, const T* x, std::size_t size) {
  return tv::transform_sum(context, size, [=] __device__(std::size_t i) -> T { return x[i]; });
}

void sum_into(tv::Context& context, const float* x, std::size_t size, tv::View<float> out) {
  tv::transform_sum(
      context, size, [=] __device__(std::size_t i) { return x[i]; }, out);
}

double rounded_products(tv::Context& context, const double* x, const double* y, std::size_t size) {
  return tv::transform_sum(context, size,
                           [=] __host__ __device__(std::size_t i) { return x[i] * y[i]; });
}

double widened_sum(tv::Context& context, const float* x, std::size_t size) {
  return tv::transform_sum(context, size, [=] __device__(std::size_t i) { return x[i]; });
}

std::int64_t sum_of_indices(tv::Context& context, std::size_t size) {
  return tv::transform_sum<std::int64_t>(context, size, [] __device__(std::size_t i) { return i; });
}

template <class T>
__global__ void accumulate(const T* x, const T* y, std::size_t size, tv::Accumulator<T>* totals) {
  tv::Accumulator<T> added;
  tv::Accumulator<T> products;
  for (std::size_t i = threadIdx.x; i < size; i += blockDim.x) {
    added += x[i];
    products.add_product(x[i], y[i]);
  }
  for (unsigned turn = 0; turn < blockDim.x; ++turn) {
    if (turn == threadIdx.x) totals[0] += added, totals[1] += products;
    __syncthreads();
  }
}

template <class T>
std::array<T, 2> accumulated(const T* x, const T* y, std::size_t size) {
  tv::Accumulator<T> totals[2];
  void* memory = nullptr;
  check(cudaMalloc(&memory, sizeof totals));
  const Owned<void*, cudaFree> owned(memory);
  check(cudaMemset(memory, 0, sizeof totals));
  accumulate<<<1, 32>>>(x, y, size, static_cast<tv::Accumulator<T>*>(memory));
  check(cudaMemcpy(totals, memory, sizeof totals, cudaMemcpyDeviceToHost));
  return {totals[0].value(), totals[1].value()};
}

template float sum(tv::Context&, const float*, std::size_t);
template double sum(tv::Context&, const double*, std::size_t);
template std::array<float, 2> accumulated(const float*, const float*, std::size_t);
template std::array<double, 2> accumulated(const double*, const double*, std::size_t);

}  // namespace test::own_terms
