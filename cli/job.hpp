#pragma once

// One operation on files, as the command line describes it.

#include <optional>
#include <string>
#include <vector>

#include "io/element.hpp"
#include "truevec/detail/operations.hpp"

namespace truevec::cli {

/// The rows of the library's table that are subcommands: `add`, and every reduction.
constexpr bool is_command(const detail::Operation& operation) {
  return operation.is_reduction() || operation.op == detail::Op::add;
}

/// As in "squared-distance".
std::string command_name(const detail::Operation& operation);

struct Job {
  detail::Operation operation = detail::facts(detail::Op::add);
  std::vector<std::string> inputs;
  std::optional<std::string> output;
  std::optional<std::string> expected;
  std::optional<io::Type> type;
  /// Whether the first row of each table among the inputs is names.
  bool header = false;
  double tolerance = 0.2;
  /// Empty for the default.
  std::string backend;
  int streams = 0;
  bool stats = false;
};

/// Returns false if the result is not the expected one. Throws on any error.
bool run(const Job& job);

}  // namespace truevec::cli
