#pragma once

// Lets a Kokkos::View of rank 1, of any layout, be an argument of any operation without a copy.
// This is the only public header that includes Kokkos, so its user links Kokkos::kokkos.

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "truevec/truevec.hpp"

namespace truevec::detail {

template <class A>
concept KokkosVector =
    Kokkos::is_view<A>::value && A::rank == 1 && Element<typename A::non_const_value_type>;

template <KokkosVector A>
struct ArrayTraits<A> {
  static View<typename A::value_type> view(const A& array) {
    // Memory that both sides reach counts as its owner's: pinned as host, managed as device.
    using Owner = typename A::memory_space::execution_space;
    constexpr bool on_host = Kokkos::SpaceAccessibility<Owner, Kokkos::HostSpace>::accessible;
    return {array.data(), array.extent(0), static_cast<std::ptrdiff_t>(array.stride(0)),
            on_host ? Memory::host : Memory::device};
  }
};

}  // namespace truevec::detail
