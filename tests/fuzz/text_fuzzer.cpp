// In every format, any text gives an io::Error, or as many values as its shape says. The text's
// length picks the element type and the flags.

#include <cstdlib>

#include "io/error.hpp"
#include "io/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace io = truevec::io;
  using io::Format;
  constexpr std::size_t types = truevec::detail::type_count;
  const auto header = size / types % 3 == 0 ? io::Flag::given : io::Flag::absent;
  const auto skip_nan = size / types % 2 == 0 ? io::Flag::given : io::Flag::absent;
  for (const io::TextOptions options :
       {io::TextOptions{io::Type::f32, io::Flag::absent, io::Flag::absent},
        io::TextOptions{static_cast<io::Type>(size % types), io::Flag::given, header, skip_nan,
                        true}}) {
    for (const Format format : {Format::raw, Format::csv, Format::tsv, Format::txt}) {
      try {
        const io::TextArray array = io::parse_text({data, size}, format, options, "fuzz");
        const auto held = std::visit([](auto& values) { return values.size(); }, array.values);
        if (held != io::count(array.shape)) std::abort();
      } catch (const io::Error&) {
      }
    }
  }
  return 0;
}
