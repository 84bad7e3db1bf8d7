#pragma once

// What the top of a table says: where its rows start, what its columns are called, and which of
// them to read.

#include <string>
#include <vector>

#include "io/text/cursor.hpp"
#include "io/text/source.hpp"

namespace truevec::io::text {

struct Layout {
  /// Throws if there is no row, or if the heading does not fit the rows.
  Layout(Cursor top, const Source& source);

  /// Below the heading. It knows the separator, and which empty lines are rows.
  Cursor rows;
  /// The last line above the rows, if any: the names, or a title.
  Place heading;
  /// Empty, or one for each column.
  std::vector<std::string> names;
  std::size_t width = 0;
  /// The columns to read, from 0, in the order wanted.
  std::vector<std::size_t> chosen;
  /// The same for the keys.
  std::vector<std::size_t> keys;

 private:
  void read_heading(Place row, const Source& source);
  void read_names(Place row, const Source& source);
  [[nodiscard]] std::vector<std::size_t> find(const std::vector<std::string>& wanted,
                                              const char* option, const Source& source) const;
  void choose(const Source& source);
};

/// Throws if a table has a second likely reading, and names the option that decides.
void raise_doubts(const Layout& table, const Source& source);

}  // namespace truevec::io::text
