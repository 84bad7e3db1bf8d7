#pragma once

// The element types that files hold: the rows of the library's table that have a .npy code.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/error.hpp"
#include "truevec/detail/elements.hpp"

namespace truevec::io {

using detail::ElementFacts;
using detail::name;
using detail::size_of;
using detail::Type;
using detail::type_of;

constexpr bool files_hold(Type type) { return !detail::facts(type).npy_code.empty(); }

/// Calls `action` with a zero of that type. Throws if files cannot hold it.
decltype(auto) with_type(Type type, auto&& action) {
  return detail::visit_type(type, [&]<class T>(T zero) -> decltype(action(float{})) {
    if constexpr (files_hold(type_of<T>)) {
      return action(zero);
    } else {
      fail("files cannot hold ", name(type_of<T>));
    }
  });
}

/// Which of a type's names is meant, as in `&ElementFacts::numpy_name`.
using Naming = std::string_view ElementFacts::*;

/// Nothing, unless files hold a type of that name.
inline std::optional<Type> type_named(std::string_view text, Naming naming = &ElementFacts::name) {
  for (const ElementFacts& element : detail::element_types) {
    if (files_hold(element.type) && element.*naming == text) return element.type;
  }
  return std::nullopt;
}

/// "f32, f64, i32, i64 or f16".
inline std::string type_names(Naming naming = &ElementFacts::name) {
  std::vector<std::string> names;
  for (const ElementFacts& element : detail::element_types) {
    if (files_hold(element.type)) names.emplace_back(element.*naming);
  }
  return listed(names, "or");
}

}  // namespace truevec::io
