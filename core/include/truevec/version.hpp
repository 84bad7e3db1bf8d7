#pragma once

#include <string_view>

namespace truevec {

/// The library's version, as "major.minor.patch".
[[nodiscard]] std::string_view version();

}  // namespace truevec
