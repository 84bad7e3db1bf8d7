#pragma once

#include <string>
#include <vector>

namespace truevec::cli {

struct Grading {
  /// Holds a folder for each set.
  std::string folder;
  /// The program and its own arguments.
  std::vector<std::string> command;
  double tolerance = 0.2;
  double seconds = 10;
};

/// Runs the program on every set and prints how each went. Returns whether all gave the expected
/// output. Throws if there are no sets, or if the program cannot start.
bool grade(const Grading& grading);

}  // namespace truevec::cli
