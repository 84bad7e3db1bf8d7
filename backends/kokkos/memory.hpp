#pragma once

// Memory from Kokkos, which may outlive it.

#include <Kokkos_Core.hpp>

#include "backends/kokkos/runtime.hpp"
#include "truevec/detail/allocation.hpp"

namespace truevec::detail::kokkos {

template <class Space>
inline constexpr bool is_host_space =
    Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;

/// Runs a destructor's calls to Kokkos. After Kokkos is finalised or its device has failed, what
/// they would free is left to the end of the process.
void clean_up(const auto& work) noexcept {
  try {
    guarded(ErrorCode::backend_failure, work);
  } catch (const std::exception&) {
    return;
  }
}

template <class MemorySpace>
Allocation allocate_in(std::size_t bytes) {
  static constexpr const char* label = "truevec";
  void* memory =
      guarded(ErrorCode::out_of_memory, [&] { return MemorySpace().allocate(label, bytes); });
  return {memory, [bytes](void* owned) {
            clean_up([&] {
              Kokkos::fence();
              MemorySpace().deallocate(label, owned, bytes);
            });
          }};
}

}  // namespace truevec::detail::kokkos
