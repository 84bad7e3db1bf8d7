#include "tests/groups/support/fixture.hpp"

#include <algorithm>

#include "truevec/devices.hpp"

namespace test {

bool GroupsTest::has_time() {
  static const std::vector<tv::Device> devices = tv::devices();
  // Device memory is no sign of a GPU, since Kokkos's device kernels are also run on the host.
  return std::ranges::find(devices, GetParam(), &tv::Device::backend)->gpu.has_value() ||
         is_set("TRUEVEC_SOAK");
}

void GroupsTest::check(const Call& call) {
  if (failures_left_ == 0) return;
  const AssertionResult result = comes_out_right(context(), work_out(call));
  if (result) return;
  --failures_left_;
  ADD_FAILURE() << result.message();
}

}  // namespace test
