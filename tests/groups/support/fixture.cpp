#include "tests/groups/support/fixture.hpp"

namespace test {

void GroupsTest::check(const Call& call) {
  if (failures_left_ == 0) return;
  const AssertionResult result = comes_out_right(context(), work_out(call));
  if (result) return;
  --failures_left_;
  ADD_FAILURE() << result.message();
}

}  // namespace test
