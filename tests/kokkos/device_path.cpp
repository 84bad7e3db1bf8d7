#include "tests/kokkos/device_path.hpp"

#include "backends/kokkos/device_backend.hpp"

std::unique_ptr<truevec::detail::Backend> test::device_backend_on_host() {
  using OnHost = truevec::detail::kokkos::DeviceBackend<Kokkos::DefaultHostExecutionSpace>;
  return std::make_unique<OnHost>(std::nullopt);
}
