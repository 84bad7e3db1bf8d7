#pragma once

// One operation on files, as the command line describes it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "io/text.hpp"
#include "truevec/grouping.hpp"

namespace truevec::cli {

struct Job {
  Command command;
  std::vector<std::string> inputs;
  std::optional<std::string> output;
  std::optional<std::string> expected;
  std::optional<io::Type> type;
  io::TextFlags text;
  /// As they were typed. None stands for all.
  std::vector<std::int64_t> axes;
  /// The rows of each window.
  std::optional<std::int64_t> window;
  ReduceOptions options;
  std::optional<double> tolerance;
  /// Empty for the default.
  std::string backend;
  int streams = 0;
  bool stats = false;
  /// How much of each array is in memory at a time. At least 32.
  std::size_t piece_bytes = std::size_t{32} << 20;

  /// Whether it goes down the columns of one table, by keys or windows or with a partner.
  [[nodiscard]] bool is_on_table() const { return !text.keys.empty() || text.partner || window; }
};

/// Returns false if the result is not the expected one. Throws on any error.
bool run(const Job& job);

}  // namespace truevec::cli
