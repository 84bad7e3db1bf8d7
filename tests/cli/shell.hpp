#pragma once

// Runs the project's programs as a user does.

#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "tests/io/scratch.hpp"

namespace truevec::tests {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  bool operator==(const Outcome&) const = default;
  friend std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << "\nstdout: " << outcome.out
                  << "\nstderr: " << outcome.err;
  }
};

/// Runs a shell command with the programs beside this one on PATH. The default backend is cpu,
/// because a GPU takes a second to start.
inline Outcome shell(const std::string& command) {
  const auto bin = std::filesystem::canonical("/proc/self/exe").parent_path();
  setenv("TRUEVEC_TEST_BIN", bin.c_str(), 1);
  const std::string script = "export PATH=\"$TRUEVEC_TEST_BIN:$PATH\" TRUEVEC_BACKEND=cpu; (" +
                             command + ") </dev/null >.out 2>.err";
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  Outcome outcome{WEXITSTATUS(status), load(".out"), load(".err")};
  std::remove(".out");
  std::remove(".err");
  return outcome;
}

/// Success, with just this on stdout.
inline Outcome prints(std::string out) { return {0, std::move(out), ""}; }

/// Whether the command ends with status 2, says this on stderr, and prints nothing else.
inline testing::AssertionResult refuses(const std::string& command, std::string_view message) {
  const Outcome outcome = shell(command);
  if (outcome.status == 2 && outcome.out.empty()) return contains(outcome.err, message);
  return testing::AssertionFailure() << outcome;
}

}  // namespace truevec::tests
