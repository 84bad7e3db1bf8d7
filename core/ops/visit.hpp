#pragma once

#include <cstddef>
#include <type_traits>

namespace truevec::detail {

/// Calls `visitor(std::integral_constant<Enum, value>{})`, for a value below `End`.
template <auto End, int Index = 0, class Visitor>
void visit_enum(decltype(End) value, const Visitor& visitor) {
  using Enum = decltype(End);
  if constexpr (Index < static_cast<int>(End)) {
    if (static_cast<int>(value) == Index) {
      visitor(std::integral_constant<Enum, static_cast<Enum>(Index)>{});
    } else {
      visit_enum<End, Index + 1>(value, visitor);
    }
  }
}

}  // namespace truevec::detail
