#pragma once

#include <vector>

#include "core/backend.hpp"

namespace truevec::detail {

/// The backends of this build in order of preference, `cpu` last.
std::vector<BackendEntry> backend_table();

}  // namespace truevec::detail
