#pragma once

#include <array>
#include <chrono>
#include <cstddef>

#include "truevec/context.hpp"

namespace truevec::cli {

/// Where a job's wall-clock time went, for --stats.
class Stats {
 public:
  enum Stage { start, read, compute, write, stages };

  /// Counts the time since the last call towards `stage`.
  void finished(Stage stage);
  /// To stderr.
  void print(const Context& context, std::size_t elements) const;

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::array<std::chrono::duration<double, std::milli>, stages> spent_{};
};

}  // namespace truevec::cli
