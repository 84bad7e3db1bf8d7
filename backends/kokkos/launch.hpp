#pragma once

// What the kernels with several axes or outputs are queued with.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <vector>

#include "backends/kokkos/memory.hpp"
#include "backends/kokkos/vendor.hpp"
#include "backends/portable/items.hpp"
#include "core/host/float_mode.hpp"

namespace truevec::detail::kokkos {

template <class Kernel>
struct InDefaultFloatMode {
  Kernel kernel;

  void operator()(std::int64_t item) const {
    const DefaultFloatMode mode;
    kernel(item);
  }
};

/// Queues `kernel(item)` for each item below `items`.
template <class Space, class Kernel>
void launch(const Space& space, const char* label, std::int64_t items, const Kernel& kernel) {
  // Without the hint, a kernel of over 512 bytes may go through constant memory, which waits.
  using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<std::int64_t>,
                                     Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  if (items == 0) return;
  if constexpr (is_host_space<Space>) {
    Kokkos::parallel_for(label, Policy(space, 0, items), InDefaultFloatMode<Kernel>{kernel});
  } else {
    Kokkos::parallel_for(label, Policy(space, 0, items), kernel);
  }
}

/// Memory for work on `space`, which may be released while that work is queued. Null for no bytes.
template <class Space>
Allocation scratch_on(const Space& space, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  Allocation ordered = guarded(ErrorCode::out_of_memory,
                               [&] { return Vendor<Space>::allocate_in_order(space, bytes); });
  return ordered ? std::move(ordered) : allocate_in<typename Space::memory_space>(bytes);
}

/// The ItemRunner of one call.
template <class Space>
class SpaceItems {
 public:
  using Rooms = ScratchRooms<SpaceItems, 1 << 16>;

  SpaceItems(const Space& space, int* fault) : space_(space), fault_(fault) {}

  void each(const char* label, std::int64_t items, const auto& kernel) {
    launch(space_, label, items, kernel);
  }
  void* scratch(std::size_t bytes) {
    return scratch_.emplace_back(scratch_on(space_, bytes)).get();
  }
  int* fault() { return fault_; }

 private:
  const Space& space_;
  int* fault_;
  std::vector<Allocation> scratch_;
};

}  // namespace truevec::detail::kokkos
