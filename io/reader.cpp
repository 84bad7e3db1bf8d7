#include "io/reader.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "io/error.hpp"
#include "io/npy.hpp"
#include "io/temporary_array.hpp"
#include "io/transpose.hpp"

namespace truevec::io {

Reader::Reader(const std::string& path, const TextOptions& options)
    : format_(format_of(path)), file_(path) {
  if (format_ == Format::npy) {
    NpyHeader header = read_npy_header(file_);
    info_ = std::move(header.info);
    code_ = header.code;
    offset_ = header.offset;
    swapped_ = header.swapped;
    return;
  }
  try {
    text_ = parse_text(file_.read_all(), format_, options, path);
  } catch (const std::bad_alloc&) {
    fail(path, ": too large for memory as text; a .npy file can be of any size");
  }
  info_ = {options.type, text_.shape};
}

bool Reader::widen_to(Type type) {
  const bool holds =
      type == info_.type || (size_of(type) > size_of_code(code_) &&
                             (detail::is_real(type) || !detail::is_real(info_.type)));
  if (holds) info_.type = type;
  return holds;
}

void Reader::read(const Box& box, Order order, void* out) const {
  const std::size_t element = size_of(info_.type);
  const bool as_stored = order == info_.order || squeezed(box.shape).size() < 2;
  if (!as_stored) stored_box_.resize(std::max(stored_box_.size(), count(box.shape) * element));

  std::byte* next = as_stored ? static_cast<std::byte*>(out) : stored_box_.data();
  for_each_run(box, info_.shape, info_.order, [&](std::size_t first, std::size_t length) {
    read_stored(first, length, next);
    next += length * element;
  });
  if (!as_stored) transpose({info_.type, box.shape, info_.order}, stored_box_.data(), out);
}

void Reader::prepare_for(const Shape& tile) {
  // Below this, the system calls cost more than writing and reading a copy.
  constexpr std::size_t short_run_bytes = 512;
  const std::size_t element = size_of(info_.type);
  const std::size_t limit = count(tile);
  const std::size_t run = run_length(tile, info_.shape, info_.order);
  if (is_text() || limit == 0 || run == limit || run * element >= short_run_bytes) return;

  const Order other = info_.order == Order::c ? Order::fortran : Order::c;
  const Tiling squares(info_.shape, std::array{info_.order, other}, limit);
  TemporaryArray copy({info_.type, info_.shape, other});
  std::vector<char> values(limit * element);
  for (std::size_t number = 0; number < squares.size(); ++number) {
    read(squares[number], other, values.data());
    copy.write(squares[number], values.data());
  }
  file_ = std::move(copy).read_as(path());
  info_.order = other;
  code_ = detail::facts(info_.type).npy_code;
  offset_ = 0;
  swapped_ = false;
  stored_box_ = std::vector<std::byte>();
}

void Reader::read_stored(std::size_t first, std::size_t count, void* out) const {
  with_type(info_.type, [&]<class T>(T) {
    if (is_text()) {
      std::memcpy(out, std::get<std::vector<T>>(text_.values).data() + first, count * sizeof(T));
      return;
    }
    // Narrower values are read into the start of `out`, and widened from the last.
    const std::size_t size = size_of_code(code_);
    file_.read(offset_ + first * size, count * size, out);
    auto* bytes = static_cast<std::byte*>(out);
    for (std::size_t i = 0; swapped_ && i < count; ++i)
      std::reverse(bytes + i * size, bytes + (i + 1) * size);
    if (size == sizeof(T)) return;
    with_code(code_, [&](auto stored) {
      for (std::size_t i = count; i-- > 0;) {
        std::memcpy(static_cast<void*>(&stored), bytes + i * size, sizeof stored);
        const auto wide = static_cast<T>(static_cast<double>(stored));
        std::memcpy(bytes + i * sizeof wide, &wide, sizeof wide);
      }
    });
  });
}

}  // namespace truevec::io
