// Any text gives an io::Error, or as many values as its shape says. The first byte picks the format
// and the element type.

#include <cstdlib>

#include "io/error.hpp"
#include "io/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace io = truevec::io;
  if (size == 0) return 0;
  const auto choice = static_cast<unsigned char>(data[0]);
  try {
    const io::TextArray array =
        io::parse_text({data + 1, size - 1}, static_cast<io::Format>(choice % 3),
                       static_cast<io::Type>(choice / 3 % io::type_names.size()), "fuzz");
    const std::size_t held = std::visit([](auto& values) { return values.size(); }, array.values);
    if (held != io::count(array.shape)) std::abort();
  } catch (const io::Error&) {
    return 0;
  }
  return 0;
}
