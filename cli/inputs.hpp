#pragma once

#include <string>
#include <vector>

#include "cli/job.hpp"
#include "io/reader.hpp"

namespace truevec::cli {

/// A job's input files, which agree in element type, and but for `matmul` in shape.
std::vector<io::Reader> open_inputs(const Job& job);

/// Opens a file, and prints its notes on stderr.
io::Reader open_array(const std::string& path, const io::TextOptions& options);

}  // namespace truevec::cli
