#pragma once

#include <cstddef>
#include <string>

#include "io/file.hpp"
#include "io/format.hpp"
#include "io/keys.hpp"
#include "io/number.hpp"
#include "io/shape.hpp"

namespace truevec::io {

/// Writes an array piece by piece, in the format that the path names. Like an OutputFile, it
/// changes nothing until `commit`. Text takes C order and at most two axes.
class Writer {
 public:
  /// A table has these `names` above its columns, if there are any, and `keys` before its
  /// rows. Only a table takes keys.
  Writer(const std::string& path, const ArrayInfo& info, Digits digits = Digits::shortest,
         const std::vector<std::string>& names = {}, Keys keys = {});

  /// The next `count` elements.
  void write(const void* values, std::size_t count);
  void commit();

 private:
  template <class T>
  void write_text(const T* values, std::size_t count);

  Format format_;
  Type type_;
  Digits digits_;
  std::size_t columns_;
  std::size_t column_ = 0;
  /// What the rows of each group begin with.
  std::vector<std::string> labels_;
  std::vector<std::int64_t> groups_of_rows_;
  std::size_t row_ = 0;
  /// Held back until there are values, so that an early error leaves stdout empty.
  std::string header_;
  OutputFile file_;
};

/// Writes a whole array at once.
void write_array(const std::string& path, const ArrayInfo& info, const void* values,
                 Digits digits = Digits::shortest);

}  // namespace truevec::io
