#include "tests/support/fixture.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "truevec/devices.hpp"

namespace test {
namespace {

struct Shared {
  explicit Shared(const std::string& backend)
      : context(backend), device_anchor(context, 1), pinned_anchor(context, 1) {}

  tv::Context context;
  // A GPU driver carves small allocations from a larger block, which is slow to get. These keep it.
  tv::Buffer<float> device_anchor;
  tv::PinnedBuffer<float> pinned_anchor;
};

std::map<std::string, Shared> shared;

const std::vector<tv::Device>& devices() {
  static const std::vector<tv::Device> list = tv::devices();
  return list;
}

}  // namespace

bool is_set(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  for (const tv::Device& device : devices()) {
    if (names.empty() || names.back() != device.backend) names.push_back(device.backend);
  }
  return names;
}

std::vector<std::string> exact_backend_names() {
  std::vector<std::string> names = backend_names();
  std::erase_if(names, [](const std::string& backend) {
    return !std::ranges::find(devices(), backend, &tv::Device::backend)->exact;
  });
  return names;
}

void BackendTest::SetUp() {
  const tv::Device& device = *std::ranges::find(devices(), GetParam(), &tv::Device::backend);
  if (device.usable) return;
  if (is_set("TRUEVEC_REQUIRE_GPU")) FAIL() << "TRUEVEC_REQUIRE_GPU is set, but: " << device.reason;
  GTEST_SKIP() << device.reason;
}

void BackendTest::TearDownTestSuite() { shared.clear(); }

tv::Context& BackendTest::context() {
  return shared.try_emplace(GetParam(), GetParam()).first->second.context;
}

ThreadCount::ThreadCount(int threads) : before_(omp_get_max_threads()) {
  omp_set_num_threads(threads);
}

ThreadCount::~ThreadCount() { omp_set_num_threads(before_); }

}  // namespace test
