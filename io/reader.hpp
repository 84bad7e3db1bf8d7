#pragma once

#include <cstddef>
#include <string>

#include "io/file.hpp"
#include "io/format.hpp"
#include "io/layout.hpp"
#include "io/text.hpp"

namespace truevec::io {

/// An array file, checked when it is opened. Text is held in memory; a .npy file stays on disk, and
/// only what is asked for is read.
class Reader {
 public:
  /// Text has no element type of its own, and is read as `text_type`.
  Reader(const std::string& path, Type text_type);

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] bool is_text() const { return format_ != Format::npy; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// What the user should know about how the file was read. Usually empty.
  [[nodiscard]] const std::string& note() const { return text_.note; }

  /// Copies `count` elements to `out`, from position `first` of the array taken in `order`.
  void read(Order order, std::size_t first, std::size_t count, void* out) const;

 private:
  void read_stored(std::size_t first, std::size_t count, void* out) const;

  Format format_;
  InputFile file_;
  Layout layout_;
  TextArray text_;
  std::size_t offset_ = 0;
  bool swapped_ = false;
};

}  // namespace truevec::io
