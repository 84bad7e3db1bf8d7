#pragma once

// One operation on files, as the command line describes it.

#include <optional>
#include <string>
#include <vector>

#include "io/layout.hpp"

namespace truevec::cli {

enum class Operation { add, sum, dot, norm, squared_distance, distance, min, max, argmin, argmax };

struct Job {
  Operation operation = Operation::add;
  std::vector<std::string> inputs;
  std::optional<std::string> output;
  std::optional<std::string> expected;
  std::optional<io::Type> type;
  double tolerance = 0.2;
  /// Empty for the default.
  std::string backend;
  int streams = 0;
  bool stats = false;
};

/// Returns false if the result is not the expected one. Throws on any error.
bool run(const Job& job);

}  // namespace truevec::cli
