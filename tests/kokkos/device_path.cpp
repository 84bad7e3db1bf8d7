#include "tests/kokkos/device_path.hpp"

#include "backends/kokkos/device_backend.hpp"

std::unique_ptr<truevec::detail::Backend> test::device_backend_on_host() {
  using OnHost = truevec::detail::kokkos::DeviceBackend<Kokkos::DefaultHostExecutionSpace>;
  return std::make_unique<OnHost>(std::nullopt);
}

std::size_t test::peak_bytes(const std::function<void()>& work) {
  namespace hooks = Kokkos::Tools::Experimental;
  static std::size_t held = 0;
  static std::size_t peak = 0;
  held = peak = 0;
  hooks::set_allocate_data_callback(
      [](auto, const char*, const void*, auto bytes) { peak = std::max(peak, held += bytes); });
  hooks::set_deallocate_data_callback(
      [](auto, const char*, const void*, auto bytes) { held -= bytes; });
  work();
  hooks::set_allocate_data_callback(nullptr);
  hooks::set_deallocate_data_callback(nullptr);
  return peak;
}
