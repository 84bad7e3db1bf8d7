#include "io/error.hpp"

namespace truevec::io {

std::string excerpt(std::string_view text, std::size_t longest) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string shown = "'";
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte == '\t') {
      shown += "\\t";
    } else if (byte < ' ' || byte > '~') {
      shown += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    } else {
      shown += c;
    }
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

std::string listed(const std::vector<std::string>& items, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 < items.size() ? ", " : concat(' ', conjunction, ' ');
    text += items[i];
  }
  return text;
}

}  // namespace truevec::io
