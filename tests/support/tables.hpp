#pragma once

// The library's tables of types and operations, as lists to loop over. A new row joins the loops at
// once, and they fail until `format`, the calls and the oracle know it.

#include <algorithm>
#include <array>
#include <span>

#include "truevec/detail/operations.hpp"

namespace tv = truevec;

namespace test {

using tv::detail::facts;
using tv::detail::name;
using tv::detail::Op;
using tv::detail::Type;

/// The `Key` of each row of `Table` that `wanted` accepts.
template <const auto& Table, auto Key, class Wanted>
constexpr auto keys_where(Wanted wanted) {
  std::array<std::remove_cvref_t<decltype(Table[0].*Key)>, std::ranges::count_if(Table, Wanted{})>
      keys{};
  std::size_t count = 0;
  for (const auto& row : Table) {
    if (wanted(row)) keys[count++] = row.*Key;
  }
  return keys;
}

constexpr auto types_where(auto wanted) {
  return keys_where<tv::detail::element_types, &tv::detail::ElementFacts::type>(wanted);
}

constexpr auto ops_where(auto wanted) {
  return keys_where<tv::detail::operations, &tv::detail::Operation::op>(wanted);
}

inline constexpr auto all_types = types_where([](auto) { return true; });
inline constexpr auto real_types = types_where([](auto row) { return row.real; });
inline constexpr auto integer_types = types_where([](auto row) { return !row.real; });

/// The elementwise operations that take every type. tests/functions has the others.
inline constexpr auto all_maps = ops_where(
    [](auto row) { return !row.is_reduction() && row.domain == tv::detail::Domain::all; });
inline constexpr auto extremes = ops_where([](auto row) { return row.is_extreme(); });

/// The reductions that take `type`: all of them, and those that add terms up.
std::span<const Op> reductions_of(Type type);
std::span<const Op> sums_of(Type type);

/// Throws, to fail the test that came to a row that `who` does not know.
[[noreturn]] void not_covered(const char* who, std::string_view row);

}  // namespace test
