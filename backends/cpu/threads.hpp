#pragma once

#include <cstddef>
#include <functional>

namespace truevec::detail {

/// Cuts `size` elements into one piece for each OpenMP thread that so much work deserves, and calls
/// `work(first, count)` on each piece that is not empty.
void for_each_piece(std::size_t size, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace truevec::detail
