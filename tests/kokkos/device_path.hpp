#pragma once

#include "truevec/context.hpp"

namespace test {

/// A context that runs the kernels meant for a GPU on Kokkos's host space, and treats that space's
/// memory as device memory.
truevec::Context device_path_on_host(const truevec::ContextOptions& options = {});

}  // namespace test
