#pragma once

// The subcommands that compute, drawn from the library's table of operations.

#include <string>
#include <vector>

#include "io/error.hpp"
#include "truevec/detail/operations.hpp"

namespace truevec::cli {

struct Command {
  /// As in "squared-distance".
  std::string name;
  std::string summary;
  detail::Operation operation = detail::facts(detail::Op::add);
  /// Whether it gives the operation's result for every prefix, as `cumsum` does for `sum`.
  bool running = false;
  /// Whether it gives it for every row of one matrix and column of another.
  bool matrices = false;

  /// Whether it takes --axis and --skip-nan.
  [[nodiscard]] bool has_axes() const { return operation.is_reduction() && !matrices; }
  [[nodiscard]] bool has_ddof() const { return operation.takes_correction(); }
  [[nodiscard]] bool has_windows() const { return has_axes() && !running; }
  [[nodiscard]] bool has_weights() const { return operation.op == detail::Op::mean; }
  [[nodiscard]] bool has_partner() const { return has_axes() && operation.inputs == 2; }
};

/// `add`, every reduction and statistic, `cumsum` and `matmul`.
const std::vector<Command>& commands();

/// "var and std": those for which `test` is true.
std::string commands_that(auto test) {
  std::vector<std::string> names;
  for (const Command& command : commands()) {
    if (test(command)) names.push_back(command.name);
  }
  return io::listed(names, "and");
}

}  // namespace truevec::cli
