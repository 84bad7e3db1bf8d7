#pragma once

#include "cli/pieces.hpp"

namespace truevec::cli {

/// Throws if the files' shapes do not match.
io::Shape matmul_shape(const std::vector<io::Reader>& files);

/// It holds all three arrays in memory.
void matmul(const Work& work);

}  // namespace truevec::cli
