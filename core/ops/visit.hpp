#pragma once

// Turns the enumerations of a call into template arguments.

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "truevec/detail/calls.hpp"

namespace truevec::detail {

/// Calls `visitor(std::integral_constant<Enum, value>{})`.
template <class Enum, int Index = 0, class Visitor>
void visit_enum(Enum value, const Visitor& visitor) {
  if constexpr (Index < static_cast<int>(Enum::count)) {
    if (static_cast<int>(value) == Index) {
      visitor(std::integral_constant<Enum, static_cast<Enum>(Index)>{});
    } else {
      visit_enum<Enum, Index + 1>(value, visitor);
    }
  }
}

template <Type Which>
using TypeFor =
    std::tuple_element_t<static_cast<std::size_t>(Which),
                         std::tuple<float, double, std::int32_t, std::int64_t, float16, bfloat16>>;

/// Calls `visitor(T{})`.
template <class Visitor>
void visit_type(Type type, const Visitor& visitor) {
  visit_enum(type, [&](auto which) { visitor(TypeFor<decltype(which)::value>{}); });
}

inline std::size_t size_of(Type type) {
  std::size_t size = 0;
  visit_type(type, [&](auto element) { size = sizeof element; });
  return size;
}

}  // namespace truevec::detail
