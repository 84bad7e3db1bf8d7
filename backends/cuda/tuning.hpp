#pragma once

// Launch shapes, measured on Hopper (H100 and H200). Other generations use them untuned.

#include <cstdint>

namespace truevec::detail::cuda::tuning {

constexpr int map_threads = 256;
constexpr int strided_threads = 256;
constexpr int map_packs[] = {2, 2, 1};

constexpr int reduce_loads[] = {0, 4, 2};

}  // namespace truevec::detail::cuda::tuning
