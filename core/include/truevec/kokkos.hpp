#pragma once

// Lets a Kokkos::View of any rank and strided layout be an argument of any operation without a
// copy. This is the only public header that includes Kokkos, so its user links Kokkos::kokkos.

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "truevec/truevec.hpp"

namespace truevec::detail {

template <class A>
concept KokkosArray = Kokkos::is_view<A>::value && Element<typename A::non_const_value_type>;

template <KokkosArray A>
struct ArrayTraits<A> {
  static auto view(const A& array) {
    using T = typename A::value_type;
    // Memory that both sides reach counts as its owner's: pinned as host, managed as device.
    using Owner = typename A::memory_space::execution_space;
    constexpr bool on_host = Kokkos::SpaceAccessibility<Owner, Kokkos::HostSpace>::accessible;
    constexpr Memory memory = on_host ? Memory::host : Memory::device;
    if constexpr (A::rank == 1) {
      return View<T>(array.data(), array.extent(0), static_cast<std::ptrdiff_t>(array.stride(0)),
                     memory);
    } else {
      PerAxis extents;
      PerAxis strides;
      for (int axis = 0; axis < static_cast<int>(A::rank); ++axis) {
        extents.push_back(static_cast<std::int64_t>(array.extent(axis)));
        strides.push_back(static_cast<std::int64_t>(array.stride(axis)));
      }
      return NdView<T>(array.data(), extents, strides, memory);
    }
  }
};

}  // namespace truevec::detail

/// Lets an Accumulator be the result of Kokkos::parallel_reduce.
template <truevec::Element T>
struct Kokkos::reduction_identity<truevec::Accumulator<T>> {
  KOKKOS_INLINE_FUNCTION static truevec::Accumulator<T> sum() { return {}; }
};
