#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/format.hpp"
#include "io/shape.hpp"
#include "io/text.hpp"
#include "io/tiling.hpp"

namespace truevec::io {

/// An array file, checked when it is opened. Text is held in memory; a .npy file stays on disk, and
/// only what is asked for is read. One thread at a time may use it.
class Reader {
 public:
  Reader(const std::string& path, const TextOptions& options);

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] bool is_text() const { return format_ != Format::npy; }
  [[nodiscard]] const ArrayInfo& info() const { return info_; }
  /// Of a table's columns, if it has a heading.
  [[nodiscard]] const std::vector<std::string>& names() const { return text_.names; }
  [[nodiscard]] const Keys& keys() const { return text_.keys; }
  [[nodiscard]] const std::vector<Written>& written() const { return text_.written; }

  /// From now on, a .npy file's values are read as this type. False if it cannot hold them all.
  bool widen_to(Type type);

  /// Copies a box of the array to `out`, in `order`.
  void read(const Box& box, Order order, void* out) const;

  /// Makes reading the array in boxes of this shape take linear time. If they cut the file into
  /// short runs, that takes a temporary copy of it in the other order.
  void prepare_for(const Shape& tile);

 private:
  void read_stored(std::size_t first, std::size_t count, void* out) const;

  Format format_;
  InputFile file_;
  ArrayInfo info_;
  TextArray text_;
  std::string_view code_;
  std::size_t offset_ = 0;
  bool swapped_ = false;
  /// A box on its way to the other order. It is kept, since fresh pages cost more than the copy.
  mutable std::vector<std::byte> stored_box_;
};

}  // namespace truevec::io
