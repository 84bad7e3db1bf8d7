#pragma once

#include <gtest/gtest.h>

#include "tests/groups/support/tasks.hpp"

namespace test {

/// A task with its arrays in place, among guard values.
class Trial {
 public:
  Trial(tv::Context& context, Task task);

  void run() const { run_on(*context_); }
  void run_on(tv::Context& context) const { task_.call(context, arguments()); }
  [[nodiscard]] Arguments<RawArray> arguments() const;
  [[nodiscard]] const Task& task() const { return task_; }

  /// Puts the data of a task with the same layouts into the same memory.
  void reload(Task task);

  /// Whether the output is right, and nothing else has changed.
  [[nodiscard]] testing::AssertionResult verdict() const { return holds(task_.wanted); }
  /// Whether nothing has changed.
  [[nodiscard]] testing::AssertionResult untouched() const { return holds(task_.arrays.out); }
  /// Whether nothing has changed but, perhaps, the elements of the output.
  [[nodiscard]] testing::AssertionResult stayed_in_bounds() const;
  /// The output, in C order. Throws if a guard value round it has changed.
  [[nodiscard]] std::vector<Bits> results() const;

 private:
  [[nodiscard]] testing::AssertionResult holds(const Image& wanted) const;

  tv::Context* context_;
  Task task_;
  Arguments<std::optional<Guarded>> memory_;
};

/// Runs the task and judges it. An exception is a failure that names the task.
testing::AssertionResult comes_out_right(tv::Context& context, Task task);

}  // namespace test
