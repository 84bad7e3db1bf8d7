#pragma once

#include "tests/cli/shell.hpp"
#include "truevec/devices.hpp"

namespace truevec::tests {

/// Each backend's first device.
inline std::vector<Device> backends() {
  std::vector<Device> all = devices();
  const auto same = [](const Device& a, const Device& b) { return a.backend == b.backend; };
  all.erase(std::unique(all.begin(), all.end(), same), all.end());
  return all;
}

inline std::string backend_name(const testing::TestParamInfo<Device>& test) {
  return test.param.backend;
}

/// Skips where the backend has no device, or fails there if TRUEVEC_REQUIRE_GPU=1.
class OnBackend : public InScratchFolder, public testing::WithParamInterface<Device> {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    if (GetParam().usable) return;
    const char* const required = std::getenv("TRUEVEC_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << GetParam().reason;
    GTEST_SKIP() << GetParam().reason;
  }
};

}  // namespace truevec::tests
