// Any bytes give an io::Error on opening, or an array with the same element at each index,
// whichever order and pieces it is read in.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "io/error.hpp"
#include "io/reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace io = truevec::io;
  // A file that is truncated and written again is flushed to disk; a new one is not.
  std::remove("input.npy");
  std::ofstream("input.npy", std::ios::binary) << std::string_view(data, size);
  std::optional<io::Reader> reader;
  try {
    reader.emplace("input.npy", io::TextOptions{});
  } catch (const io::Error&) {
    return 0;
  }

  const io::Shape& shape = reader->info().shape;
  const std::size_t count = io::count(shape);
  const std::size_t element = io::size_of(reader->info().type);
  const auto read = [&](io::Order order) {
    std::vector<char> bytes(count * element);
    const io::Tiling tiling(shape, order, count / 2 + 1);
    for (std::size_t number = 0, done = 0; number < tiling.size(); ++number) {
      reader->read(tiling[number], order, bytes.data() + done * element);
      done += io::count(tiling[number].shape);
    }
    return bytes;
  };
  const std::vector<char> by_c = read(io::Order::c);
  const std::vector<char> by_fortran = read(io::Order::fortran);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t j =
        io::position_of(io::indices_of(i, shape, io::Order::c), shape, io::Order::fortran);
    const char* const value = &by_c[i * element];
    if (!std::equal(value, value + element, &by_fortran[j * element])) std::abort();
  }
  return 0;
}
