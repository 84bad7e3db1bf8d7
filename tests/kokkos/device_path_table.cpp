// Takes the place of the library's table of backends, so that tests written for every backend run
// the device kernels on the host, under a name of their own. Some compare those with `cpu`.

#include "backends/table.hpp"
#include "tests/kokkos/device_path.hpp"

namespace truevec::detail {

BackendEntry cpu_backend();

std::vector<BackendEntry> backend_table() {
  const auto devices = [] {
    Device device;
    device.id = "device_path";
    device.usable = true;
    return std::vector{device};
  };
  const auto create = [](std::optional<int>, const ContextOptions&) {
    return test::device_backend_on_host();
  };
  return {{"device_path", true, false, devices, create}, cpu_backend()};
}

}  // namespace truevec::detail
