#include "io/reader.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "io/error.hpp"
#include "io/npy.hpp"
#include "io/transpose.hpp"

namespace truevec::io {

Reader::Reader(const std::string& path, Type text_type) : format_(format_of(path)), file_(path) {
  if (format_ == Format::npy) {
    NpyHeader header = read_npy_header(file_);
    layout_ = std::move(header.layout);
    offset_ = header.offset;
    swapped_ = header.swapped;
    return;
  }
  try {
    text_ = parse_text(file_.read_all(), format_, text_type, path);
  } catch (const std::bad_alloc&) {
    fail(path, ": too large for memory as text; a .npy file can be of any size");
  }
  layout_ = {text_type, text_.shape};
}

void Reader::read(Order order, std::size_t first, std::size_t count, void* out) const {
  if (count == 0) return;
  Shape shape = squeezed(layout_.shape);
  if (order == layout_.order || shape.size() < 2) return read_stored(first, count, out);

  if (order == Order::fortran) std::ranges::reverse(shape);
  const auto source = [this](std::size_t at, std::size_t n, void* to) { read_stored(at, n, to); };
  read_transposed(source, layout_.type, shape, first, count, out);
}

void Reader::read_stored(std::size_t first, std::size_t count, void* out) const {
  with_type(layout_.type, [&]<class T>(T) {
    if (is_text()) {
      std::memcpy(out, std::get<std::vector<T>>(text_.values).data() + first, count * sizeof(T));
      return;
    }
    file_.read(offset_ + first * sizeof(T), count * sizeof(T), out);
    auto* element = static_cast<std::byte*>(out);
    for (std::size_t i = 0; swapped_ && i < count; ++i, element += sizeof(T)) {
      std::reverse(element, element + sizeof(T));
    }
  });
}

}  // namespace truevec::io
