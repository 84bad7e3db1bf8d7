// Any bytes give an io::Error on opening, or an array that has the same bytes in either order.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>

#include "io/error.hpp"
#include "io/reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace io = truevec::io;
  std::ofstream("input.npy", std::ios::binary) << std::string_view(data, size);
  std::optional<io::Reader> reader;
  try {
    reader.emplace("input.npy", io::Type::f32);
  } catch (const io::Error&) {
    return 0;
  }

  const std::size_t count = io::count(reader->layout().shape);
  const std::size_t element = io::size_of(reader->layout().type);
  const auto sorted_bytes = [&](io::Order order) {
    std::vector<char> bytes(count * element);
    const std::size_t cut = count / 3;
    reader->read(order, 0, cut, bytes.data());
    reader->read(order, cut, count - cut, bytes.data() + cut * element);
    std::sort(bytes.begin(), bytes.end());
    return bytes;
  };
  if (sorted_bytes(io::Order::c) != sorted_bytes(io::Order::fortran)) std::abort();
  return 0;
}
