#pragma once

// Arithmetic on several axes, and every function and random job.

#include "backends/kokkos/launch.hpp"
#include "core/ops/functions.hpp"
#include "core/ops/map.hpp"
#include "core/ops/random.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail::kokkos {

/// Choosing the operation costs little beside finding the element, so one kernel has them all.
template <class T>
struct MapNdKernel {
  static constexpr int maps = static_cast<int>(arithmetic_end);

  MapJob job;
  int inputs;
  T alpha;
  T beta;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const Offsets at = job.walk.at(item);
    const T x = inputs > 0 ? static_cast<const T*>(job.x)[at.x] : T{};
    const T y = inputs > 1 ? static_cast<const T*>(job.y)[at.y] : T{};
    static_cast<T*>(job.out)[at.out] = apply<0>(x, y);
  }

 private:
  template <int Index>
  [[nodiscard]] KOKKOS_INLINE_FUNCTION T apply(T x, T y) const {
    if constexpr (Index + 1 < maps) {
      if (static_cast<int>(job.op) != Index) return apply<Index + 1>(x, y);
    }
    if constexpr (has_map<static_cast<Op>(Index), T>)
      x = Map<static_cast<Op>(Index), T>{alpha, beta}(x, y);
    return x;
  }
};

template <class Space>
void queue_map_nd(const Space& space, const MapJob& job) {
  if (facts(job.op).is_function())
    return launch(space, "truevec::function", job.walk.size, FunctionAt{job});
  if (facts(job.op).is_random()) {
    return visit_draw(job, [&](auto draw, std::uint64_t start) {
      const DrawItems work(draw, start, job);
      launch(space, "truevec::random", work.items, work);
    });
  }
  visit_type(job.type, [&]<class T>(T) {
    launch(space, "truevec::map_nd", job.walk.size,
           MapNdKernel<T>{job, facts(job.op).inputs, job.alpha.as<T>(), job.beta.as<T>()});
  });
}

}  // namespace truevec::detail::kokkos
