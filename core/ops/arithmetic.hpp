#pragma once

// The types that elements are computed in, and the way there and back.

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "truevec/detail/portable.hpp"
#include "truevec/element.hpp"

namespace truevec::detail {

/// The unsigned integer as wide as `T`.
template <Element T>
using Bits = typename Traits<T>::Bits;

template <Element T>
using Compute = typename Traits<T>::Compute;

/// The encoding of a real type. Device code may not call std::numeric_limits.
template <Real T>
struct Format {
  static constexpr int digits = std::numeric_limits<T>::digits;
  static constexpr int min_exponent = std::numeric_limits<T>::min_exponent - 1;
  static constexpr int max_exponent = std::numeric_limits<T>::max_exponent - 1;
  static constexpr Bits<T> sign = Bits<T>{1} << (8 * sizeof(T) - 1);
  static constexpr Bits<T> infinity = bit_cast<Bits<T>>(std::numeric_limits<T>::infinity());
  static constexpr Bits<T> quiet_nan = infinity | Bits<T>{1} << (digits - 2);
  /// Whether a double holds twice the product of any two values, however large or small.
  static constexpr bool has_exact_products =
      2 * digits <= 53 && 2 * max_exponent + 2 <= 1023 && 2 * (min_exponent - digits) >= -1022;
};

template <class T>
TRUEVEC_PORTABLE Compute<T> widen(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float16>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits()));
    return wide;
  }
#endif
  return static_cast<Compute<T>>(value);
}

template <class T>
TRUEVEC_PORTABLE T narrow(Compute<T> value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>) {
    std::uint16_t bits;
    if constexpr (std::is_same_v<T, float16>) {
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    } else {
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    }
    return T::from_bits(bits);
  }
#endif
  return static_cast<T>(value);
}

// `truevec/cuda.cuh` compiles sums under its user's flags. These three are proof against them: no
// product is fused into the addition, and no subnormal float is flushed to zero.

TRUEVEC_PORTABLE double add_alone(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dadd_rn(a, b);
#else
  return a + b;
#endif
}

template <Real T>
TRUEVEC_PORTABLE double to_double(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (!std::is_same_v<T, double>) {
    double wide;
    asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(widen(value)));
    return wide;
  }
#endif
  return widen(value);
}

template <Real T>
TRUEVEC_PORTABLE T from_double(double value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    float nearest;
    asm("cvt.rn.f32.f64 %0, %1;" : "=f"(nearest) : "d"(value));
    return nearest;
  } else if constexpr (std::is_same_v<T, float16>) {
    std::uint16_t bits;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    return T::from_bits(bits);
  }
#if __CUDA_ARCH__ >= 900
  if constexpr (std::is_same_v<T, bfloat16>) {
    std::uint16_t bits;
    asm("cvt.rn.bf16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    return T::from_bits(bits);
  }
#endif
#endif
  return static_cast<T>(value);
}

/// a * b + c, rounded once.
template <class V>
TRUEVEC_PORTABLE V multiply_add(V a, V b, V c) {
  if constexpr (std::is_integral_v<V>) {
    return a * b + c;
  } else {
    return std::fma(a, b, c);
  }
}

TRUEVEC_PORTABLE bool is_finite(double value) {
  return (bit_cast<std::uint64_t>(value) >> 52 & 0x7ff) != 0x7ff;
}

template <class T>
TRUEVEC_PORTABLE bool is_number(T element) {
  if constexpr (Real<T>) {
    const Compute<T> value = widen(element);
    return value == value;  // NOLINT(misc-redundant-expression): a NaN differs from itself
  } else {
    return true;
  }
}

}  // namespace truevec::detail
