#pragma once

#include "core/host/simd.hpp"
#include "core/host/threads.hpp"
#include "core/products/product.hpp"

namespace truevec::detail {

/// It throws `std::bad_alloc` before it writes anything, or not at all.
void multiply_on_host(const Product& product, const Threads& threads, Simd simd);

}  // namespace truevec::detail
