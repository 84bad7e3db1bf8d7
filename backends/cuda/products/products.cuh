#pragma once

#include "backends/cuda/groups/backlog.cuh"
#include "core/products/product.hpp"

namespace truevec::detail::cuda {

/// Writes the outputs that tiles can settle, and files the others in `left`.
void launch_product(const Launch& launch, Arena& arena, const Product& product,
                    const Backlog& left);

}  // namespace truevec::detail::cuda
