#pragma once

// The columns of a table that say which group each row belongs to. They are text.

#include <cstdint>
#include <string>
#include <vector>

namespace truevec::io {

struct Keys {
  /// Of those columns, if the table has names.
  std::vector<std::string> names;
  /// Each group's cells, in the order in which the groups first appear.
  std::vector<std::vector<std::string>> groups;
  /// Each row's group, or -1 for a row without any cell.
  std::vector<std::int64_t> rows;
};

}  // namespace truevec::io
