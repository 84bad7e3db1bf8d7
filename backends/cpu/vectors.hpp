#pragma once

// Helpers for the compiler's vector types, in loops that `with_vectors` inlines whole.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "backends/cpu/lanes.hpp"

namespace truevec::detail {

template <int Count>
void unrolled(const auto& step) {
#pragma GCC unroll 2
  for (int i = 0; i < Count; ++i) step(i);
}

template <class V>
V load_vector(const void* from) {
  V vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V>
constexpr int lanes_of = sizeof(V) / sizeof(V{}[0]);

template <class V>
V fused(V a, V b, V c) {
  V result{};
#pragma omp simd
  for (int i = 0; i < lanes_of<V>; ++i) result[i] = std::fma(a[i], b[i], c[i]);
  return result;
}

template <class V, std::size_t... Lane>
auto halve(V vector, const auto& combine, std::index_sequence<Lane...> /*lanes*/) {
  return combine(__builtin_shufflevector(vector, vector, Lane...),
                 __builtin_shufflevector(vector, vector, (Lane + sizeof...(Lane))...));
}

/// Combines all lanes, by halves.
template <class V>
auto fold_lanes(V vector, const auto& combine) {
  if constexpr (lanes_of<V> == 2) {
    return combine(vector[0], vector[1]);
  } else {
    return fold_lanes(halve(vector, combine, std::make_index_sequence<lanes_of<V> / 2>{}), combine);
  }
}

inline constexpr auto plus = [](auto a, auto b) { return a + b; };
inline constexpr auto either = [](auto a, auto b) { return a | b; };
/// These two pass over a NaN in `a`.
inline constexpr auto greater = [](auto a, auto b) { return a > b ? a : b; };
inline constexpr auto lesser = [](auto a, auto b) { return a < b ? a : b; };

/// Prefetches the element so many places on, which need not exist.
template <class T>
void prefetch(const T* elements, std::int64_t ahead) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(elements) + ahead * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

}  // namespace truevec::detail
