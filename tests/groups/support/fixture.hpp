#pragma once

#include "tests/groups/support/choices.hpp"
#include "tests/groups/support/samples.hpp"
#include "tests/groups/support/trial.hpp"
#include "tests/support/fixture.hpp"

namespace test {

class GroupsTest : public BackendTest {
 protected:
  /// Whether to run the large cases, which take a CPU minutes: on a GPU, or with TRUEVEC_SOAK=1.
  static bool has_time();

  /// Runs a call and compares it with the oracle. After three failures it does nothing.
  void check(const Call& call);

 private:
  int failures_left_ = 3;
};

}  // namespace test
