#pragma once

// The two passes over a group's terms, in the one form that the kernel for groups takes. Each is
// saved as `words` words, and its `finish` says whether it wrote the output.

#include <Kokkos_Core.hpp>

#include "core/ops/exact_group.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail::kokkos {

/// Sums widen their elements, so that fewer kernels serve all types. The extremes return theirs.
template <Reducer R, class T = typename R::Element>
inline constexpr bool has_kernel = std::is_same_v<T, Sum<T>> || std::is_same_v<R, GroupExtreme<T>>;

inline Type kernel_type(const ReduceJob& job) {
  return facts(job.op).is_extreme() ? job.type : facts(job.type).sum;
}

/// An element of `type`, which is `T` or has `T` as the type of its sums.
template <class T>
KOKKOS_INLINE_FUNCTION T load_widened(Type type, const void* data, std::int64_t at) {
  if constexpr (std::is_same_v<T, float>) {
    if (type == Type::f16) return widen(static_cast<const float16*>(data)[at]);
    if (type == Type::bf16) return widen(static_cast<const bfloat16*>(data)[at]);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    if (type == Type::i32) return static_cast<const std::int32_t*>(data)[at];
  }
  return static_cast<const T*>(data)[at];
}

template <Reducer R>
struct FirstSum {
  static constexpr bool only_doubts = false;

  R reducer;

  KOKKOS_INLINE_FUNCTION static int words(Fold /*fold*/) {
    static_assert(sizeof(R) % sizeof(std::int64_t) == 0);
    return sizeof(R) / sizeof(std::int64_t);
  }

  KOKKOS_INLINE_FUNCTION void clear(Fold /*fold*/) { reducer = {}; }

  /// `at.out` is the index that `argmin` and `argmax` report.
  KOKKOS_INLINE_FUNCTION void add(const ReduceJob& job, Offsets at) {
    using T = typename R::Element;
    const T x = load_widened<T>(job.type, job.x, at.x);
    const T y = R::inputs > 1 ? load_widened<T>(job.type, job.y, at.y) : x;
    reducer.template add<1>(&x, &y, 1, {at.out, 1}, job.epilogue);
  }

  KOKKOS_INLINE_FUNCTION void carry(Fold /*fold*/) {}

  KOKKOS_INLINE_FUNCTION void merge(const void* saved, Fold /*fold*/) {
    reducer.merge(*static_cast<const R*>(saved));
  }

  KOKKOS_INLINE_FUNCTION void save(void* to, Fold /*fold*/) const {
    *static_cast<R*>(to) = reducer;
  }

  KOKKOS_INLINE_FUNCTION bool finish(const ReduceJob& job, std::int64_t terms, std::int64_t at) {
    return reducer.finish(job.epilogue, terms, job.out, at);
  }
};

template <class Range>
struct SecondSum {
  using Exact = ExactGroup<Range>;
  static constexpr bool only_doubts = true;

  Exact exact;

  KOKKOS_INLINE_FUNCTION static int words(Fold fold) { return Exact::words(fold); }

  KOKKOS_INLINE_FUNCTION void clear(Fold fold) { exact.clear(fold); }

  KOKKOS_INLINE_FUNCTION void add(const ReduceJob& job, Offsets at) {
    exact.add(job.epilogue, load_any(job.type, job.x, at.x),
              job.y != nullptr ? load_any(job.type, job.y, at.y).rounded : 0);
  }

  KOKKOS_INLINE_FUNCTION void carry(Fold fold) { exact.carry(fold); }

  KOKKOS_INLINE_FUNCTION void merge(const void* saved, Fold fold) {
    exact.merge(*static_cast<const Exact*>(saved), fold);
  }

  KOKKOS_INLINE_FUNCTION void save(void* to, Fold fold) {
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < words(fold); ++i) static_cast<std::int64_t*>(to)[i] = exact.data()[i];
  }

  KOKKOS_INLINE_FUNCTION bool finish(const ReduceJob& job, std::int64_t /*terms*/,
                                     std::int64_t at) {
    exact.finish(job.epilogue, job.out, at);
    return true;
  }
};

}  // namespace truevec::detail::kokkos
