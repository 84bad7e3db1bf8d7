#pragma once

#include <cstddef>

namespace truevec::perf {

/// The cpu backend's peer: OpenMP SIMD loops in ordinary arithmetic, for float and double. They are
/// compiled for the build machine's processor and may crash another, so they run only on request.
template <class T>
struct NativeLoop {
  static void add(const T* x, const T* y, T* out, std::size_t n);
  static T sum(const T* x, std::size_t n);
  static T dot(const T* x, const T* y, std::size_t n);
};

}  // namespace truevec::perf
