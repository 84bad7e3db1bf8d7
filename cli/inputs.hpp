#pragma once

#include <string>
#include <vector>

#include "cli/job.hpp"
#include "io/reader.hpp"

namespace truevec::cli {

/// A job's input files, which agree in element type, and but for `matmul` in shape.
std::vector<io::Reader> open_inputs(const Job& job);

/// Throws if two tables have the same names in another order.
void check_order(const std::vector<std::string>& names, const std::string& owner,
                 const io::Reader& other);

}  // namespace truevec::cli
