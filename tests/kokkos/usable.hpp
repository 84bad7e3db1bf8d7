#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>

#include "truevec/devices.hpp"

namespace test {

/// Skips its tests if Kokkos was built for a GPU and there is none. It does not start Kokkos.
class WhereKokkosRuns : public testing::Test {
 protected:
  void SetUp() override {
    for (const truevec::Device& device : truevec::devices()) {
      if (device.backend != "kokkos" || device.usable) continue;
      const char* required = std::getenv("TRUEVEC_REQUIRE_GPU");
      if (required != nullptr && std::string_view(required) == "1") FAIL() << device.reason;
      GTEST_SKIP() << device.reason;
    }
  }
};

}  // namespace test
