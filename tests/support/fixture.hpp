#pragma once

// Runs one test source on every backend in the build.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/checks.hpp"

namespace test {

/// Whether that environment variable is 1.
bool is_set(const char* variable);

/// Every backend in the build, usable or not.
std::vector<std::string> backend_names();
std::vector<std::string> exact_backend_names();

/// The parameter is a backend's name. Without a device the test is skipped with the reason, or
/// fails under TRUEVEC_REQUIRE_GPU=1.
class BackendTest : public testing::TestWithParam<std::string> {
 public:
  static void TearDownTestSuite();

 protected:
  void SetUp() override;

  /// One for the whole suite, since a GPU context takes a while to make.
  static tv::Context& context();
  static bool on_device() { return context().memory() == tv::Memory::device; }
};

/// Sets the number of OpenMP threads while it lives.
class ThreadCount {
 public:
  explicit ThreadCount(int threads);
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount();

 private:
  int before_;
};

}  // namespace test

/// Runs a suite derived from BackendTest, as "Suite.Test/backend".
#define TRUEVEC_TEST_ON(Suite, names)                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn((names)), \
                           [](const auto& instance) { return instance.param; })
#define TRUEVEC_TEST_ON_EVERY_BACKEND(Suite) TRUEVEC_TEST_ON(Suite, test::backend_names())
#define TRUEVEC_TEST_ON_EXACT_BACKENDS(Suite) TRUEVEC_TEST_ON(Suite, test::exact_backend_names())
