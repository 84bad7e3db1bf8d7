#pragma once

#include "cli/pieces.hpp"

namespace truevec::cli {

/// Sums every prefix, along an axis or through the array row by row.
void cumsum(const Work& work);

}  // namespace truevec::cli
