#pragma once

#include "backends/cuda/gpu.hpp"

namespace truevec::detail::cuda {

constexpr Gpu hopper{132, 9, 233472};
constexpr Gpu turing{40, 7, 65536};

}  // namespace truevec::detail::cuda
