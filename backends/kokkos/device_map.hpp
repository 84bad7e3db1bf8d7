#pragma once

// Elementwise operations for an execution space with many light threads.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "core/ops/map.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail::kokkos {

template <class Space>
using Items = Kokkos::RangePolicy<Space, Kokkos::IndexType<std::int64_t>>;

/// Work item i takes elements i, i + items and so on, so that neighbours touch neighbouring memory.
template <class Functor>
struct MapKernel {
  /// With one element for each thread, too few loads are in flight to keep memory busy.
  static constexpr int batch = 4;

  MapAt<Functor> at;
  std::int64_t size;
  std::int64_t items = (size + batch - 1) / batch;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    // Every load comes first: the output may be an input, so no compiler moves one past a store.
    typename Functor::Element x[batch]{};
    typename Functor::Element y[batch]{};
    TRUEVEC_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (const std::int64_t index = item + i * items; index < size) {
        x[i] = at.in.x(index);
        y[i] = at.in.y(index);
      }
    }
    TRUEVEC_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (const std::int64_t index = item + i * items; index < size) {
        at.out[index] = at.functor(x[i], y[i]);
      }
    }
  }
};

template <class Space>
void queue_map(const Space& space, const VectorMap& call) {
  visit_map(call, [&]<class Functor>(Functor functor) {
    const MapKernel<Functor> kernel{{functor, call}, call.out.size};
    Kokkos::parallel_for("truevec::map", Items<Space>(space, 0, kernel.items), kernel);
  });
}

}  // namespace truevec::detail::kokkos
