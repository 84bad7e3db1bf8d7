#pragma once

// The two passes over a group's terms, in the one form that kernels of work items take. Each is
// saved as `words` words, and its `finish` says whether it wrote the output.

#include "core/ops/exact_group.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// An element of `type`, which is `T` or a narrower type of its kind.
template <class T>
TRUEVEC_PORTABLE T load_widened(Type type, const void* data, std::int64_t at) {
  if constexpr (std::is_same_v<T, float>) {
    if (type == Type::f16) return widen(static_cast<const float16*>(data)[at]);
    if (type == Type::bf16) return widen(static_cast<const bfloat16*>(data)[at]);
  } else if constexpr (std::is_same_v<T, double>) {
    if (type != Type::f64) return load_widened<float>(type, data, at);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    if (type == Type::i32) return static_cast<const std::int32_t*>(data)[at];
  }
  return static_cast<const T*>(data)[at];
}

template <Reducer R>
struct FirstSum {
  static constexpr bool only_doubts = false;

  R reducer;

  TRUEVEC_PORTABLE static int words(Fold /*fold*/) {
    static_assert(sizeof(R) % sizeof(std::int64_t) == 0);
    return sizeof(R) / sizeof(std::int64_t);
  }

  TRUEVEC_PORTABLE void clear(Fold /*fold*/) { reducer = {}; }

  /// `at.out` is the index that `argmin` and `argmax` report.
  TRUEVEC_PORTABLE void add(const ReduceJob& job, Offsets at) {
    using T = typename R::Element;
    const T x = load_widened<T>(job.type, job.x, at.x);
    const T y = R::inputs > 1 ? load_widened<T>(job.type, job.y, at.y) : x;
    reducer.template add<1>(&x, &y, 1, {at.out, 1}, job.epilogue);
  }

  TRUEVEC_PORTABLE void carry(Fold /*fold*/) {}

  TRUEVEC_PORTABLE void merge(const void* saved, Fold /*fold*/) {
    reducer.merge(*static_cast<const R*>(saved));
  }

  TRUEVEC_PORTABLE void save(void* to, Fold /*fold*/) const { *static_cast<R*>(to) = reducer; }

  TRUEVEC_PORTABLE bool finish(const ReduceJob& job, std::int64_t terms, std::int64_t at) {
    return reducer.finish(job.epilogue, terms, job.out, at);
  }
};

/// `Exact` is an ExactGroup.
template <class Exact>
struct SecondSum {
  static constexpr bool only_doubts = true;

  Exact exact;

  TRUEVEC_PORTABLE static int words(Fold fold) { return Exact::words(fold); }

  TRUEVEC_PORTABLE void clear(Fold fold) { exact.clear(fold); }

  TRUEVEC_PORTABLE void add(const ReduceJob& job, Offsets at) {
    exact.add(job.epilogue, load_any(job.type, job.x, at.x),
              job.y != nullptr ? load_any(job.type, job.y, at.y).rounded : 0);
  }

  TRUEVEC_PORTABLE void carry(Fold fold) { exact.carry(fold); }

  TRUEVEC_PORTABLE void merge(const void* saved, Fold fold) {
    exact.merge(*static_cast<const Exact*>(saved), fold);
  }

  TRUEVEC_PORTABLE void save(void* to, Fold fold) {
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < words(fold); ++i) static_cast<std::int64_t*>(to)[i] = exact.data()[i];
  }

  TRUEVEC_PORTABLE bool finish(const ReduceJob& job, std::int64_t /*terms*/, std::int64_t at) {
    exact.finish(job.epilogue, job.out, at);
    return true;
  }
};

}  // namespace truevec::detail
