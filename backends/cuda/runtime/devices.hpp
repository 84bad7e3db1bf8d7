#pragma once

#include <optional>
#include <string>
#include <vector>

#include "truevec/devices.hpp"

namespace truevec::detail::cuda {

/// The CUDA devices under the name of `backend`, or one entry that says why there are none.
std::vector<Device> list_devices(const std::string& backend);

/// That device, or else this thread's current one. Starts no context. Throws `no_device`.
int choose_device(std::optional<int> wanted);

/// Throws unless the current context's device can run this build's kernels.
void check_kernels_run();

}  // namespace truevec::detail::cuda
