// Include nothing else here: the linker could give the whole program this file's copy of an inline
// function, with instructions that the processor lacks.
#include "perf/peers/native_loop.hpp"

namespace truevec::perf {

/// Shorter loops are faster on one thread.
constexpr std::size_t parallel_size = 1 << 15;

template <class T>
void NativeLoop<T>::add(const T* x, const T* y, T* out, std::size_t n) {
#pragma omp parallel for simd if (parallel : n > parallel_size)
  for (std::size_t i = 0; i < n; ++i) out[i] = x[i] + y[i];
}

template <class T>
T NativeLoop<T>::sum(const T* x, std::size_t n) {
  T total = 0;
#pragma omp parallel for simd reduction(+ : total) if (parallel : n > parallel_size)
  for (std::size_t i = 0; i < n; ++i) total += x[i];
  return total;
}

template <class T>
T NativeLoop<T>::dot(const T* x, const T* y, std::size_t n) {
  T total = 0;
#pragma omp parallel for simd reduction(+ : total) if (parallel : n > parallel_size)
  for (std::size_t i = 0; i < n; ++i) total += x[i] * y[i];
  return total;
}

template struct NativeLoop<float>;
template struct NativeLoop<double>;

}  // namespace truevec::perf
