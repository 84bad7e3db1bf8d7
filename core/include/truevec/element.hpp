#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "truevec/detail/elements.hpp"
#include "truevec/float16.hpp"

namespace truevec {

/// The types that arrays may hold: `float`, `double`, `int32_t`, `int64_t`, `float16`, `bfloat16`.
template <class T>
concept Element = (detail::row_of<T>() < detail::type_count);

/// The floating-point element types.
template <class T>
concept Real = Element<T> && !std::integral<T>;

/// What `sum`, `dot`, `norm` and the distances of `T` return: `double` for `double`, `float` for
/// the other reals, `int64_t` for integers.
template <Element T>
using Sum = typename detail::Traits<T>::Sum;

}  // namespace truevec
