#pragma once

#include <string>
#include <vector>

namespace truevec::cli {

struct Dataset {
  /// "add" or "sum".
  std::string lab;
  std::string folder;
  /// One for each set. Empty for the lab's own ten.
  std::vector<int> sizes;
  unsigned seed = 1;
};

/// Writes folder/0, folder/1, ..., each with its inputs and output.raw.
void generate(const Dataset& dataset);

}  // namespace truevec::cli
