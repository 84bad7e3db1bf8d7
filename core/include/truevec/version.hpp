#pragma once

#include <string_view>

#include "truevec/detail/portable.hpp"

namespace truevec {

/// The library's version, as "major.minor.patch".
[[nodiscard]] std::string_view version();

}  // namespace truevec
