#include "tests/kokkos/device_path.hpp"

#include "backends/kokkos/device_backend.hpp"
#include "core/engine.hpp"

truevec::Context test::device_path_on_host(const truevec::ContextOptions& options) {
  using namespace truevec::detail;
  using OnHost = kokkos::DeviceBackend<Kokkos::DefaultHostExecutionSpace>;
  return Engine::make_context(std::make_unique<OnHost>(std::nullopt), options);
}
