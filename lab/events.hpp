#pragma once

// What a lab prints on stdout: text, or JSON lines if TRUEVEC_LAB_FORMAT=json.

#include <cstdint>
#include <cstdlib>
#include <exception>
#include <string>

#include "truevec/detail/lab.hpp"

namespace truevec::lab {

struct Timer {
  std::string kind;
  std::string message;
  /// Timers are numbered as they start. The outermost have parent -1.
  int index = 0;
  int parent = -1;
  Site start{};
  Site stop{};
  std::int64_t start_time = 0;
  std::int64_t stop_time = 0;
};

/// Nanoseconds on the monotonic clock.
std::int64_t now();

void print_timer(const Timer& timer);
/// An empty `fault` is a pass. The text form has no place for it, so there it goes to stderr.
void print_verdict(const std::string& fault);

/// Labs do not catch exceptions, so a failure of `action` ends the program with status 2.
auto or_exit(auto action) {
  try {
    return action();
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "error: %s\n", failure.what());
    std::exit(2);
  }
}

}  // namespace truevec::lab
