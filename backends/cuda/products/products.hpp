#pragma once

#include "backends/cuda/runtime.hpp"
#include "core/products/product.hpp"

namespace truevec::detail {
struct LineFacts;
}

namespace truevec::detail::cuda {

void launch_product(const Launch& launch, const Product& product);

/// Finds the facts of every line, in the order of `Product::first_line`.
void launch_survey(const Launch& launch, const Product& product, LineFacts* facts);

}  // namespace truevec::detail::cuda
