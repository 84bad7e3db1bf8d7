#pragma once

#include <memory>

#include "core/backend.hpp"

namespace test {

/// A backend that runs the kernels meant for a GPU on Kokkos's host space, and treats that space's
/// memory as device memory.
std::unique_ptr<truevec::detail::Backend> device_backend_on_host();

}  // namespace test
