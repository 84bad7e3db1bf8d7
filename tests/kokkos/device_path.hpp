#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "core/backend.hpp"

namespace test {

/// A backend that runs the kernels meant for a GPU on Kokkos's host space, and treats that space's
/// memory as device memory.
std::unique_ptr<truevec::detail::Backend> device_backend_on_host();

/// The most memory that `work` holds from Kokkos at once.
std::size_t peak_bytes(const std::function<void()>& work);

}  // namespace test
