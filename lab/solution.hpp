#pragma once

#include <string>

#include "truevec/detail/lab.hpp"

namespace truevec::lab {

/// Writes -o and compares with -e, each if it was given. Returns how the values differ from the
/// expected ones, in the labs' words, or nothing. Throws if a file cannot be read or written.
std::string find_fault(const Arguments& arguments, const void* values, int rows, int columns);

}  // namespace truevec::lab
