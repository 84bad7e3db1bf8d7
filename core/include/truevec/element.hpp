#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "truevec/float16.hpp"

namespace truevec {

/// The floating-point element types.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, float16> ||
    std::same_as<T, bfloat16>;

/// The types that arrays may hold.
template <class T>
concept Element = Real<T> || std::same_as<T, std::int32_t> || std::same_as<T, std::int64_t>;

/// What `sum`, `dot`, `norm` and the distances of `T` return: `double` for `double`, `float` for
/// the other reals, `int64_t` for integers.
template <Element T>
using Sum = std::conditional_t<Real<T>, std::conditional_t<std::same_as<T, double>, double, float>,
                               std::int64_t>;

}  // namespace truevec
