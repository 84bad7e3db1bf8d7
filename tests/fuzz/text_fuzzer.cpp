// In every format, any text gives an io::Error, or as many values as its shape says. The text's
// length picks the element type and the flags.

#include <cstdlib>

#include "io/error.hpp"
#include "io/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace io = truevec::io;
  using io::Format;
  constexpr std::size_t types = truevec::detail::type_count;
  const std::size_t choice = size / types;
  io::TextFlags flags{.decimal = "\0.,"[choice % 7 % 3], .skip_nan = choice % 2 == 0};
  if (choice % 3 != 0) flags.header = choice % 3 == 1;
  if (choice % 5 == 0) flags.columns = {"2", "1"};
  if (choice % 4 == 1) flags.keys = {"1"};
  if (choice % 11 == 0) flags.partner = "2";
  for (const io::TextOptions& options :
       {io::TextOptions{.keeps_digits = true}, io::TextOptions{io::Type::f64, io::TextFlags{}},
        io::TextOptions{static_cast<io::Type>(size % types), flags, true}}) {
    for (const Format format : {Format::raw, Format::csv, Format::tsv, Format::txt}) {
      try {
        const io::TextArray array = io::parse_text({data, size}, format, options, "fuzz");
        const auto held = std::visit([](auto& values) { return values.size(); }, array.values);
        if (held != io::count(array.shape)) std::abort();
        if (!array.keys.rows.empty() && array.keys.rows.size() != array.shape[0]) std::abort();
      } catch (const io::Error&) {
      }
    }
  }
  return 0;
}
