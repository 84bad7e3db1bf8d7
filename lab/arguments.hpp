#pragma once

#include <string>
#include <vector>

namespace truevec::lab {

/// What -i named when the arguments were last read.
const std::vector<std::string>& named_inputs();

/// Lines for a usage message that explain -i, -e, -o and -t.
extern const char* const options_help;

}  // namespace truevec::lab
