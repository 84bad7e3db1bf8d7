// The portable backend: whatever default execution space this Kokkos has.

#include "backends/kokkos/device_backend.hpp"
#include "backends/kokkos/host_backend.hpp"

namespace truevec::detail {
namespace kokkos {
namespace {

/// Kokkos is left alone, for the host program may yet want to initialise it.
template <class Space>
std::vector<Device> list_devices() {
  Device device;
  device.reason = obstacle();
  if (device.reason.empty()) device = Vendor<Space>::describe();
  device.id = "kokkos";
  return {device};
}

template <class Space>
std::unique_ptr<Backend> create(std::optional<int> number, const ContextOptions& options) {
  if (number.value_or(0) != 0) {
    throw Error(ErrorCode::no_device, "it has device 0 only, which is the one that Kokkos chose");
  }
  if (const Device device = list_devices<Space>().front(); !device.usable) {
    throw Error(ErrorCode::no_device, device.reason);
  }
  if constexpr (is_host_space<Space>) {
    return std::make_unique<HostBackend<Space>>();
  } else {
    return std::make_unique<DeviceBackend<Space>>(options.stream);
  }
}

}  // namespace
}  // namespace kokkos

BackendEntry kokkos_backend() {
  using Space = Kokkos::DefaultExecutionSpace;
  return {"kokkos", true, !kokkos::is_host_space<Space>, kokkos::list_devices<Space>,
          kokkos::create<Space>};
}

}  // namespace truevec::detail
