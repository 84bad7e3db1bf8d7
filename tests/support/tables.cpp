#include "tests/support/tables.hpp"

#include <stdexcept>
#include <string>
#include <vector>

namespace test {
namespace {

/// For each type, the reductions that take it.
auto list_reductions(bool sums_only) {
  std::array<std::vector<Op>, all_types.size()> lists;
  for (const Type type : all_types) {
    for (const auto& row : tv::detail::reductions) {
      if (row.takes(type) && (row.is_sum() || !sums_only)) {
        lists[static_cast<std::size_t>(type)].push_back(row.op);
      }
    }
  }
  return lists;
}

}  // namespace

std::span<const Op> reductions_of(Type type) {
  static const auto lists = list_reductions(false);
  return lists[static_cast<std::size_t>(type)];
}

std::span<const Op> sums_of(Type type) {
  static const auto lists = list_reductions(true);
  return lists[static_cast<std::size_t>(type)];
}

void not_covered(const char* who, std::string_view row) {
  throw std::logic_error(std::string(who) + " in tests/support does not cover " + std::string(row));
}

}  // namespace test
