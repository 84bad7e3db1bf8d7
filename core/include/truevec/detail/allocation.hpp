#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "truevec/view.hpp"

namespace truevec {
class Context;
}

namespace truevec::detail {

/// Memory whose deleter needs no context, and first waits for queued work that may use it.
using Allocation = std::unique_ptr<void, std::function<void(void*)>>;

enum class Placement { compute, pinned };

/// Room for `count` elements. Pinned memory that cannot be had is replaced by pageable memory.
Allocation allocate(Context& context, Placement placement, std::size_t count,
                    std::size_t element_size);

}  // namespace truevec::detail
