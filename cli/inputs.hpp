#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/job.hpp"
#include "io/reader.hpp"
#include "io/tiling.hpp"

namespace truevec::cli {

/// How much of each array is in memory at a time.
inline constexpr std::size_t piece_bytes = std::size_t{32} << 20;

/// A job's input files, which agree in element type and shape.
struct Inputs {
  explicit Inputs(const Job& job);

  std::vector<io::Reader> files;
  /// Its order is the one in which to go through the elements.
  io::ArrayInfo info;
  /// The pieces. For an elementwise operation they follow each other in that order.
  io::Tiling tiling;
};

/// Opens a file, and prints its notes on stderr.
io::Reader open_array(const std::string& path, const io::TextOptions& options);

}  // namespace truevec::cli
