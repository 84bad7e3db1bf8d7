#include "io/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>
#include <string_view>
#include <utility>

#include "io/error.hpp"

namespace truevec::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr std::size_t longest_header = 1 << 20;
constexpr std::size_t most_axes = 64;  // as in NumPy

/// The code of a descr without its byte order. NumPy writes a code such as "f8", but reads any name
/// of a dtype, and other programs write those. C's types have their sizes on 64-bit Linux.
std::string_view code_of(std::string_view descr) {
  constexpr std::string_view spellings[] = {"f2 e half float16 ",
                                            "f4 f single float32 ",
                                            "f8 d double float float64 ",
                                            "i4 i intc int32 ",
                                            "i8 l long q longlong int int64 ",
                                            "b1 ? bool ",
                                            "i1 b int8 ",
                                            "u1 B uint8 ",
                                            "i2 h int16 ",
                                            "u2 H uint16 ",
                                            "u4 I uint32 "};
  for (const std::string_view row : spellings) {
    if (concat(' ', row).find(concat(' ', descr, ' ')) != row.npos && descr.find(' ') == row.npos)
      return row.substr(0, 2);
  }
  return {};
}

/// Reads the header's text, a Python literal:
/// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class HeaderParser {
 public:
  HeaderParser(std::string_view text, const std::string& path) : rest_(text), path_(path) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    list("{", "}", [&] {
      const std::string_view key = string();
      expect(keys.insert(key).second && take(":"));
      if (key == "descr") {
        element_type();
      } else if (key == "fortran_order") {
        if (take("True")) {
          header_.info.order = Order::fortran;
        } else {
          expect(take("False"));
        }
      } else {
        expect(key == "shape");
        list("(", ")", [&] { axis(); });
      }
    });
    skip_space();
    expect(keys.size() == 3 && rest_.empty());
    return header_;
  }

 private:
  void element_type() {
    const auto refuse = [this](const std::string& dtype) {
      fail(path_, ": unsupported dtype ", dtype, "; save it as ",
           type_names(&ElementFacts::numpy_name));
    };
    if (take("[")) refuse("(structured)");
    const std::string_view descr = string();
    const bool has_order = descr.find_first_of("<>=|") == 0;
    const std::string_view code = header_.code = code_of(descr.substr(has_order ? 1 : 0));
    if (code.empty()) refuse(excerpt(descr));
    header_.info.type =
        type_named(code, &ElementFacts::npy_code).value_or(code == "u4" ? Type::i64 : Type::i32);
    header_.swapped = descr.find_first_of("<>") == 0 && descr[0] != native_order;
  }

  void axis() {
    skip_space();
    std::size_t length = 0;
    const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
    expect(error == std::errc{} && header_.info.shape.size() < most_axes);
    rest_.remove_prefix(stop - rest_.data());
    take("L");  // Python 2's long integers
    header_.info.shape.push_back(length);
  }

  void list(std::string_view open, std::string_view close, auto item) {
    expect(take(open));
    while (!take(close)) {
      item();
      if (!take(",")) return expect(take(close));
    }
  }

  std::string_view string() {
    const char quote = take("\"") ? '"' : '\'';
    expect((quote == '"' || take("'")) && rest_.find(quote) != std::string_view::npos);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  bool take(std::string_view token) {
    skip_space();
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  void expect(bool well_formed) const {
    if (well_formed) return;
    fail(path_, ": the .npy header is damaged", rest_.empty() ? "" : " at " + excerpt(rest_));
  }

  std::string_view rest_;
  const std::string& path_;
  NpyHeader header_;
};

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
  const std::string& path = file.path();
  const std::size_t size = file.size();
  std::size_t offset = 0;
  const auto next = [&](std::size_t bytes) {
    if (bytes > size - offset) fail(path, ": the file is truncated: it ends inside its header");
    std::string text(bytes, '\0');
    file.read(std::exchange(offset, offset + bytes), bytes, text.data());
    return text;
  };
  const auto next_integer = [&](std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes; ++i) {
      value |= std::size_t{static_cast<unsigned char>(next(1)[0])} << 8 * i;
    }
    return value;
  };

  if (size == 0) fail(path, ": the file is empty");
  if (!magic.starts_with(next(std::min(size, magic.size())))) {
    fail(path, ": not a .npy file: it does not start as those from numpy.save do");
  }
  const std::size_t major = next_integer(1);
  const std::size_t minor = next_integer(1);
  if (major < 1 || major > 3 || minor != 0) {
    fail(path, ": .npy format version ", major, '.', minor, " is not supported; 1.0 to 3.0 are");
  }
  const std::size_t length = next_integer(major == 1 ? 2 : 4);
  if (length > longest_header) {
    fail(path, ": the .npy header claims ", length, " bytes; the limit is ", longest_header);
  }
  NpyHeader header = HeaderParser(next(length), path).parse();
  header.offset = offset;

  const ArrayInfo& info = header.info;
  Shape in_bytes = info.shape;
  in_bytes.push_back(size_of_code(header.code));
  const std::size_t needed = checked_count(in_bytes).value_or(SIZE_MAX);
  if (const std::size_t held = size - offset; held != needed) {
    fail(path, held < needed ? ": the file is truncated" : ": the file has data after its array",
         ": its header gives shape ", describe(info.shape), " of ",
         header.code == detail::facts(info.type).npy_code ? name(info.type) : header.code, ", but ",
         held, " bytes follow");
  }
  return header;
}

std::string npy_header(const ArrayInfo& info) {
  std::string axes;
  for (const std::size_t length : info.shape) axes += concat(axes.empty() ? "" : ", ", length);
  std::string text = concat("{'descr': '", native_order, detail::facts(info.type).npy_code,
                            "', 'fortran_order': ", info.order == Order::fortran ? "True" : "False",
                            ", 'shape': (", axes, info.shape.size() == 1 ? "," : "", "), }");

  // Padding puts the values at a multiple of 64 bytes.
  constexpr std::size_t prefix = magic.size() + 4;
  text.append(63 - (prefix + text.size()) % 64, ' ');
  text += '\n';
  return concat(magic, '\1', '\0', static_cast<char>(text.size() % 256),
                static_cast<char>(text.size() / 256), text);
}

}  // namespace truevec::io
