#pragma once

#include "io/shape.hpp"

namespace truevec::io {

/// Copies an array in memory from the order that `info` gives into the other.
void transpose(const ArrayInfo& info, const void* from, void* to);

}  // namespace truevec::io
